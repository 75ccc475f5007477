// Usage: npm run bench -- speed/read-limits [NAME…]
// Audits generated files that are past each limit on reading, with a heap of 2 GB, and times their refusal.
import { spawnSync } from "node:child_process";
import { mkdtemp, rm, truncate, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { hardware, target, timed } from "../harness.js";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const REPORT_USAGE = `data:text/javascript,process.on("exit", () => console.log(JSON.stringify(process.resourceUsage())))`;
const BLOCK_BYTES = 1e7;
const FUNC = `int copy(char *buffer, size_t length)\n{\n${"\tif (length > 8)\n\t\treturn fail(length);\n".repeat(24)}}`;
const HEADER = "func,target\n";
const jsonRow = (func) => `${JSON.stringify({ func, target: 1 })}\n`;
const csvRow = (func) => `"${func}",1\n`;
const numbered = (i) => `${FUNC} // ${Math.imul(i, 0x9e3779b1)}`;

/** `start`, and then `bytes` of the texts that `textAt` gives. Gzip members may follow each other, so one is reused. */
function repeated(start, textAt, bytes) {
  return (path) => {
    const one = textAt(0);
    const count = Math.ceil(BLOCK_BYTES / one.length);
    const text = one === textAt(1) ? one.repeat(count) : Array.from({ length: count }, (_, i) => textAt(i)).join("");
    const pack = path.endsWith(".gz") ? gzipSync : Buffer.from;
    return writeFile(path, [pack(start), ...new Array(bytes / BLOCK_BYTES).fill(pack(text))]);
  };
}

const FILES = {
  "rows.jsonl.gz": repeated("", () => jsonRow(FUNC), 1e10),
  "rows.csv.gz": repeated(HEADER, () => csvRow(FUNC), 1e10),
  "varied-rows-20gb.jsonl.gz": repeated("", (i) => jsonRow(numbered(i)), 2e10),
  "varied-rows-4gb.jsonl.gz": repeated("", (i) => jsonRow(numbered(i)), 4e9),
  "short-rows.jsonl.gz": repeated("", () => jsonRow("f();"), 1e10),
  "short-rows.jsonl": repeated("", () => jsonRow("f();"), 2e8),
  "short-rows.csv": repeated(HEADER, () => "f();,1\n", 5e7),
  "one-line.jsonl.gz": repeated('{"func": "', () => "a", 1e10),
  "one-line.csv.gz": repeated(`${HEADER}"`, () => "a", 1e10),
  "commas.csv": repeated(HEADER, () => ",", 1e8),
  "blank-lines.jsonl.gz": repeated(jsonRow(FUNC), () => "\n", 1e10),
  "blank-lines.csv.gz": repeated(HEADER, () => "\n", 1e10),
  "blank-lines.jsonl": repeated(jsonRow(FUNC), () => "\n", 1e8),
  "blank-lines.csv": repeated(HEADER, () => "\n", 1e8),
  "empty-rows.csv": repeated(HEADER, () => ",\n", 1e8),
  "sparse-20gb.jsonl": (path) => writeFile(path, jsonRow(FUNC)).then(() => truncate(path, 2e10)),
};

console.log(hardware());
const folder = await mkdtemp(join(tmpdir(), "vulnassay-bench-"));
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(FILES)) {
    await FILES[name](join(folder, name));
    const args = ["--max-old-space-size=2048", "--import", REPORT_USAGE, CLI, "audit", name, "--no-tokenizer"];
    const options = { cwd: folder, encoding: "utf8", timeout: 60_000 };
    const { result, seconds } = await timed(() => spawnSync(process.execPath, args, options));
    const usage = JSON.parse(result.stdout.trim().split("\n").at(-1) || "{}");
    const [cpu, peak] = [(usage.userCPUTime + usage.systemCPUTime) / 1e6, usage.maxRSS / 2 ** 20];
    const figure = `${name}: exit ${result.status} in ${seconds.toFixed(1)} s (${cpu.toFixed(1)} s of CPU), peak ${peak.toFixed(2)} GB`;
    target(figure, "exit 2 within 10 s and 2 GB", result.status === 2 && seconds <= 10 && peak <= 2);
    console.log(`        ${result.stderr.trim().split("\n").at(-1)}`);
    await rm(join(folder, name));
  }
} finally {
  await rm(folder, { recursive: true });
}
