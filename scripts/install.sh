#!/usr/bin/env bash
# The body of "make install": install.sh DESTINATION PREFIX BUILD PRODUCT...
set -euo pipefail
umask 022

destination=$1 prefix=$2 build=$3
shift 3

put() {
    install -D -m 644 "$1" "$destination/$2"
}

pkg_config_file() {
    cat <<END
prefix=${prefix// /\\ }
includedir=\${prefix}/include
plugindir=\${prefix}/lib/heapmark

Name: heapmark
Description: Headers for heapmark's allocator, collector and workload plug-ins
Version: $("$build/heapmark" --version | cut -d ' ' -f 2)
Cflags: -I\${includedir}
END
}

for product in "$@"; do
    mode=644
    [[ ! -x $product || $product == *.so ]] || mode=755
    install -D -m "$mode" "$product" "$destination/lib/heapmark/${product#"$build"/}"
done
mkdir -p "$destination/bin"
ln -sf ../lib/heapmark/heapmark "$destination/bin/heapmark"

for header in harness/include/heapmark/*.h; do
    put "$header" "${header#harness/}"
done
while IFS= read -r -d '' page; do
    put "$page" "share/doc/heapmark/$page"
done < <(find . -type f \( -path './docs/*' -o -path './results/*' ! -name '*.sh' ! -name '*.mk' ! -name '*.js' \
    -o -path ./README.md -o -path ./CITATION.cff \) -print0)
put LICENSE share/doc/heapmark/copyright
put scripts/completion.bash share/bash-completion/completions/heapmark

pkg_config_file >"$build/heapmark.pc"
put "$build/heapmark.pc" lib/pkgconfig/heapmark.pc
scripts/manual.sh "$build/heapmark" "$prefix" >"$build/heapmark.1"
put "$build/heapmark.1" share/man/man1/heapmark.1
echo "Installed in $destination"
