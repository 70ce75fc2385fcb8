// Writes the tables on the pages of results/ from the stored measurements, so that none is typed.
//     node results/tables.js [--check]
// With --check it changes nothing, and fails if a page differs.
import { parse } from "csv-parse/sync";
import { readFileSync, writeFileSync } from "node:fs";

/** @typedef {Record<string, string>} Row of a CSV file */
/** @typedef {string[][]} Table its header first */

const MEBIBYTE = 1 << 20;

/** @param {string} path from results/ */
const url = (path) => new URL(path, import.meta.url);
/** @type {(path: string) => Row[]} */
const csv = (path) => parse(readFileSync(url(path)), { columns: true });
/** @param {string} name */
const code = (name) => `\`${name}\``;
/** @param {number[]} values */
const geomean = (values) => Math.exp(values.reduce((sum, v) => sum + Math.log(v), 0) / values.length);
/** @type {(value: number | string, digits?: number) => string} */
const fixed = (value, digits = 2) => Number(value).toFixed(digits);
/** @param {Row} row */
const ratio = (row) =>
  row.status === "ok" ? (row.verdict === "tie" ? "~" : "") + fixed(row.time_ratio) : failure(row);
/** @param {Row} row */
const failure = (row) => (row.status === "skipped" ? "" : row.status);

class Summary {
  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
    this.rows = csv(`${folder}/summary.csv`);
    /** @param {string} column */
    const distinct = (column) => [...new Set(this.rows.map((row) => row[column]).filter(Boolean))];
    this.workloads = distinct("workload").sort();
    this.managers = distinct("manager");
    this.heaps = distinct("heap");
    this.rivals = this.managers.slice(1);
  }

  /** @type {(workload: string, manager: string, heap?: string) => Row} */
  at(workload, manager, heap = "") {
    const row = this.rows.find((r) => r.workload === workload && r.manager === manager && r.heap === heap);
    if (!row) throw new Error(`${this.folder} has no row for ${workload}, ${manager} ${heap}`);
    return row;
  }

  /** @type {(cell: (workload: string, manager: string) => string) => Table} */
  byWorkload(cell) {
    return [
      ["workload", ...this.rivals.map(code)],
      ...this.workloads.map((w) => [code(w), ...this.rivals.map((m) => cell(w, m))]),
    ];
  }
}

/** @param {Summary} s */
function allocatorsToday(s) {
  /** @type {(manager: string, column: string) => string} */
  const mean = (m, column) => fixed(geomean(s.workloads.map((w) => +s.at(w, m)[column])));
  return [
    [
      ...s.byWorkload((w, m) => `${ratio(s.at(w, m))} (${fixed(s.at(w, m).footprint_ratio)})`),
      ["**geometric mean**", ...s.rivals.map((m) => `**${mean(m, "time_ratio")} (${mean(m, "footprint_ratio")})**`)],
    ],
  ];
}

/** @param {Summary} s */
function collectorsCompared(s) {
  /** @type {(manager: string, heap: string) => string} */
  const mean = (manager, heap) => {
    const quotients = s.workloads
      .map((w) => [s.at(w, manager, heap), s.at(w, s.managers[0], heap)])
      .filter((pair) => pair.every((row) => row.status === "ok"))
      .map(([row, baseline]) => +row.time_ns / +baseline.time_ns);
    return quotients.length ? `${fixed(geomean(quotients))} (${quotients.length})` : "finished none";
  };
  return [
    [["collector", ...s.heaps.map(code)], ...s.rivals.map((m) => [code(m), ...s.heaps.map((h) => mean(m, h))])],
    s.byWorkload((w, m) => ratio(s.at(w, m, s.heaps[s.heaps.length - 1]))),
  ];
}

/** @param {Summary} s */
function copyingVsSweeping(s) {
  /** @type {((row: Row) => string)[]} */
  const measures = [
    (row) => fixed(+row.max_pause_ns / 1e6),
    (row) => fixed(+row.collector_ns / +row.collections / 1e6),
    (row) => fixed(row.collections, 0),
    (row) => fixed(+row.time_ns / 1e6, 0),
  ];
  const rows = s.managers.flatMap((m) =>
    s.workloads.map((w) => [
      code(m),
      `${fixed(+s.at(w, m, s.heaps[0]).peak_live_bytes / MEBIBYTE, 0)} MiB`,
      ...measures.map((measure) => s.heaps.map((h) => measure(s.at(w, m, h))).join(" / ")),
    ]),
  );
  return [[["collector", "live", "pause", "cycle", "collections", "whole run"], ...rows]];
}

/** @param {Summary} s */
function fitPolicies(s) {
  /** @param {Row} row */
  const cell = (row) => {
    /** @param {number} bytes */
    const beyond = (bytes) => 100 * (+row.peak_footprint_bytes / bytes - 1);
    const blocks = +row.split_live_bytes + +row.split_rounding_bytes;
    return row.status === "ok"
      ? `${fixed(beyond(blocks), 1)}% (${fixed(beyond(+row.peak_live_bytes), 0)}%)`
      : failure(row);
  };
  return [
    [
      ["allocator", ...s.workloads.map(code)],
      ...s.managers.map((m) => [code(m), ...s.workloads.map((w) => cell(s.at(w, m)))]),
    ],
  ];
}

/** @param {Summary} s */
function gcVsMalloc(s) {
  const multiples = [2, 3, 5];
  /** @type {(workload: string, multiple: number) => {row: Row, memory: number}} */
  const nearest = (w, multiple) =>
    s.heaps
      .map((heap) => s.at(w, "generational", heap))
      .map((row) => ({ row, memory: +row.heap_bytes / +s.at(w, "glibc").peak_footprint_bytes }))
      .reduce((a, b) => (Math.abs(b.memory - multiple) < Math.abs(a.memory - multiple) ? b : a));
  /** @param {{row: Row, memory: number}} choice */
  const cell = ({ row, memory }) => `${ratio(row)} (${fixed(memory, 1)}x)`;
  /** @param {number} multiple */
  const mean = (multiple) => fixed(geomean(s.workloads.map((w) => +nearest(w, multiple).row.time_ratio)));
  return [
    [
      ["workload", "2x the memory", "3x", "5x"],
      ...s.workloads.map((w) => [code(w), ...multiples.map((multiple) => cell(nearest(w, multiple)))]),
      ["**geometric mean**", ...multiples.map((multiple) => `**${mean(multiple)}**`)],
      ["published", "1.70", "1.17", "1.00"],
    ],
  ];
}

/** @param {Summary} s */
function growthFactor(s) {
  const records = readFileSync(url(`${s.folder}/samples.jsonl`), "utf8").trim().split("\n").map((l) => JSON.parse(l));
  /** @param {Row} row */
  const lone = (row) => {
    const { facts } = records.find((record) => record.facts && record.workload === row.workload);
    const bytes = +row.peak_footprint_bytes;
    return `${fixed(bytes / facts.allocated_bytes)} (${fixed(bytes / +row.peak_live_bytes)})`;
  };
  /** @type {(manager: string, column: string) => string[]} */
  const many = (m, column) =>
    ["copy", "realloc"].map((by) =>
      fixed(+s.at(`array by=${by} growth=1.5`, m)[column] / +s.at(`array by=${by} growth=2`, m)[column]),
    );
  return [
    [
      ["allocator", "by 1.5", "by 2"],
      ...s.managers.map((m) => [code(m), lone(s.at("lone-1.5.trace", m)), lone(s.at("lone-2.trace", m))]),
    ],
    [
      ["allocator", "footprint, copying", "footprint, `realloc`", "time, copying", "time, `realloc`"],
      ...s.managers.map((m) => [code(m), ...many(m, "peak_footprint_bytes"), ...many(m, "time_ns")]),
    ],
  ];
}

/** @param {Summary} s */
function systemCalls(s) {
  const rows = csv(`${s.folder}/counts.csv`).map((counts) => {
    const row = s.at("sqlite3", counts.manager);
    return [
      code(counts.manager),
      ...[counts.memory_system_calls, counts.all_system_calls].map((n) => Number(n).toLocaleString("en")),
      ratio(row),
      `${fixed(+row.peak_footprint_bytes / MEBIBYTE, 1)} MiB`,
    ];
  });
  return [
    [["allocator", "system calls for memory", "all system calls", "replay time over glibc's", "peak footprint"], ...rows],
  ];
}

/** @type {Record<string, (summary: Summary) => Table[]>} each page's tables, in order */
const pages = {
  "allocators-today": allocatorsToday,
  "copying-vs-sweeping": copyingVsSweeping,
  "custom-allocators": (s) => [s.byWorkload((w, m) => ratio(s.at(w, m)))],
  "fit-policies": fitPolicies,
  "gc-vs-malloc": gcVsMalloc,
  generational: collectorsCompared,
  "growth-factor": growthFactor,
  immix: collectorsCompared,
  "system-calls": systemCalls,
};

/** @param {Table} table */
const markdown = ([header, ...rows]) =>
  [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");

for (const [folder, tablesOf] of Object.entries(pages)) {
  const page = url(`${folder}/README.md`);
  const tables = tablesOf(new Summary(folder)).map(markdown);
  const text = readFileSync(page, "utf8");
  const fresh = text.replace(/(^\|.*\n)+/gm, () => tables.shift() ?? "");
  if (fresh === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`results/${folder}/README.md: a table is not what was measured; run node results/tables.js`);
    process.exitCode = 1;
  } else {
    writeFileSync(page, fresh);
  }
}
