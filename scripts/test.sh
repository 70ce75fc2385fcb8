#!/usr/bin/env bash
# Runs the given cmocka programs side by side, shows the output of those that fail, and totals them.
set -uo pipefail

limit_seconds=300
not_our_leaks=$(realpath "$(dirname "$0")/../tests/leaks.supp")
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

log_of() {
    echo "$logs/${1//\//_}"
}

count() {
    grep -acE "^\[ +$1 +\] [^ ]+\$" "$2"
}

# A sanitizer's report goes to a file, since a test may expect the command that made it to fail.
run_cleanly() {
    local reports=log_path=$2
    [[ $1 != */sanitized/* ]] || export G_SLICE=always-malloc # or GLib hides leaks
    ASAN_OPTIONS=$reports:allocator_may_return_null=1 UBSAN_OPTIONS=$reports:print_stacktrace=1 \
        LSAN_OPTIONS=suppressions=\"$not_our_leaks\":print_suppressions=0 \
        CMOCKA_MESSAGE_OUTPUT=stdout timeout -k 5 "$limit_seconds" "$1" </dev/null || return
    ! grep -qs 'ERROR\|runtime error' "$2".*
}

run_one() {
    local log start=$SECONDS
    log=$(log_of "$1")
    if run_cleanly "$1" "$log.report" >"$log" 2>&1; then
        printf 'ok      %s (%d tests, %d s)\n' "$1" "$(count OK "$log")" $((SECONDS - start))
    else
        printf 'FAILED  %s (exit status %d)\n%s\n' "$1" $? "$(cat "$log" "$log".report.* 2>/dev/null)"
        touch "$log.failed"
    fi
}

for program in "$@"; do
    while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n; done
    run_one "$program" &
done
wait

passed=0 failed=0 skipped=0
for program in "$@"; do
    log=$(log_of "$program")
    ok=$(count OK "$log")
    skips=$(grep -aE '^\[ +SKIPPED +\] [^ ]+$' "$log" | sort -u | wc -l)
    unfinished=$(($(count RUN "$log") - ok - skips))
    passed=$((passed + ok)) skipped=$((skipped + skips))
    [[ ! -e $log.failed ]] || failed=$((failed + (unfinished > 0 ? unfinished : 1)))
done
((skipped == 0)) || echo "$skipped skipped"
echo "$passed passed, $failed failed"
((failed == 0 && passed > 0))
