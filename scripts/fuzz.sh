#!/usr/bin/env bash
# Runs libFuzzer on each target whose name has WORD in it, for that many seconds. Each target's
# corpus and log, and any input that it fails on, are kept in the build folder.
set -uo pipefail

build=${1:?usage: fuzz.sh BUILD SECONDS [WORD]} seconds=$2 word=${3:-}
fuzzer=$build/tests/fuzz/fuzzer
dictionaries=$(dirname "$0")/../tests/fuzz/dictionaries

# A refused allocation is a case that the model handles, so the large ones are refused.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=256:quarantine_size_mb=64
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 G_SLICE=always-malloc

fuzz() {
    local folder=$build/targets/$1 own=$dictionaries/$1
    [[ -e $own ]] || own=$dictionaries/logs
    mkdir -p "$folder/corpus" && cat "$dictionaries/all" "$own" >"$folder/dictionary" || return
    if "$fuzzer" --target="$1" --seeds="$folder/corpus" -dict="$folder/dictionary" \
        -max_total_time="$seconds" -entropic=0 -timeout=60 -malloc_limit_mb=10000000 \
        -artifact_prefix="$folder/" "$folder/corpus" >"$folder/log" 2>&1 </dev/null; then
        awk -v name="$1" '$2 == "DONE" { printf "ok      %s (%d inputs, %d edges)\n", name, substr($1, 2), $4 }' \
            "$folder/log"
    else
        printf 'FAILED  %s\n%s\n' "$1" "$(grep -av '^#[0-9]' "$folder/log" | tail -n 60)"
        return 1
    fi
}

mapfile -t targets < <("$fuzzer" | grep -F -- "$word")
failed=0
for target in "${targets[@]}"; do
    fuzz "$target" || failed=$((failed + 1))
done
echo "$((${#targets[@]} - failed)) passed, $failed failed"
((failed == 0 && ${#targets[@]} > 0))
