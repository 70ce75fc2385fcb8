#!/usr/bin/env bash
# Replaces the measurements in results/ with those that `make reproduce` left in BUILD-FOLDER/results/:
# the samples, the summary, and the figures and tables of each page. Its prose is the author's job.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."

build=${1:?usage: keep.sh BUILD-FOLDER}
top=$PWD
for summary in "$build"/results/*/summary.csv; do
    fresh=${summary%/*}
    folder=$top/results/${fresh##*/}
    mapfile -t figures < <(grep -o 'figures/[^)]*\.svg' "$folder/README.md")
    (cd "$fresh" && cp --parents -t "$folder" ./*.csv ./{,shard-*/}*.{json,jsonl} "${figures[@]}")
done
npm ci --silent && node results/tables.js
