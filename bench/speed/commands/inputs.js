// What the rows run, and on what. Each input is made when a row first asks for it. A size of 1 is the usual one.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { gunzipSync, gzipSync } from "node:zlib";
import { Random } from "../../../dist/support/random.js";
import { chatServer, completion } from "../../../test/harness/chat-server.js";
import { scratch } from "../../harness.js";

const text = (fallback) => ({ type: "string", ...(fallback && { default: fallback }) });
export const { values: flags, positionals: names } = parseArgs({
  options: { released: text("f611dc4"), curl: text(), scale: text(), fraction: text("1") },
  allowPositionals: true,
});

/** Something that a row needs, and this machine lacks. */
export class Missing extends Error {}

/** Calls `make` once for the same arguments, with a new folder before them. */
function once(make) {
  const made = new Map();
  return (...given) => {
    if (!made.has(String(given))) made.set(String(given), make(mkdtempSync(join(scratch, "input-")), ...given));
    return made.get(String(given));
  };
}

const run = ([program, ...args], cwd) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

function written(path, content) {
  writeFileSync(path, content);
  return path;
}

export function installed(program, ...args) {
  if (spawnSync(program, args).status !== 0) throw new Missing([program, ...args].join(" "));
  return program;
}

/** A build gives the command for some words, and with `call` that for code which uses the `library`. */
function buildIn(root) {
  const entry = pathToFileURL(createRequire(join(root, "package.json")).resolve("vulnassay"));
  const command = (...words) => [process.execPath, join(root, "dist/cli/main.js"), ...words];
  const call = (code) => [
    process.execPath,
    "--input-type=module",
    "-e",
    `import * as library from "${entry}"; ${code}`,
  ];
  return Object.assign(command, { call });
}

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const ours = buildIn(ROOT);

export const released = once((folder) => {
  if (existsSync(flags.released)) return buildIn(resolve(flags.released));
  run(["git", "clone", "--no-checkout", ROOT, folder]);
  run(["git", "checkout", run(["git", "rev-parse", flags.released], ROOT).trim()], folder);
  run(["npm", "ci"], folder);
  return buildIn(folder);
});

export const example = once((folder) => {
  run(ours("example", "--out", folder));
  return folder;
});

const linesOf = (path) => gunzipSync(readFileSync(path)).toString().trimEnd().split("\n");
const rowsOf = (path) => linesOf(path).map((line) => JSON.parse(line));

/** The rebuilt PrimeVul is size 10. A smaller size takes lines from all over each file, two by two to keep its pairs. */
export const dataset = once((folder, size) => {
  const whole = resolve(process.env.VULNASSAY_TEST_DATA ?? "", "primevul-rebuilt");
  if (!existsSync(whole)) throw new Missing("primevul-rebuilt in VULNASSAY_TEST_DATA");
  if (size > 10) throw new Missing("data for a --scale above 10");
  if (size === 10) return whole;
  const isKept = (_, line) => ((line >> 1) * Math.SQRT2) % 1 < size / 10;
  for (const name of readdirSync(whole)) {
    written(join(folder, name), gzipSync(linesOf(join(whole, name)).filter(isKept).join("\n"), { level: 1 }));
  }
  return folder;
});

export const split = (size, name) => join(dataset(size), `primevul_${name}.jsonl.gz`);

/** Training rows of which a fifth are about 70% alike: they crowd the search for near-copies, and never match. */
export const crowded = once((folder, size) => {
  const words = (count, word) => Array.from({ length: count }, (_, at) => `${word}_${at}`).join(" ");
  const varied = (row, at) => (at % 5 ? row : { ...row, func: `${words(220, "shared")} ${words(45, `own${at}`)}` });
  const lines = rowsOf(split(size, "train")).map((row, at) => JSON.stringify(varied(row, at)));
  return written(join(folder, "train.jsonl"), lines.join("\n"));
});

const truthOf = once((_, data) => rowsOf(data).map(({ idx, target }) => ({ idx, target })));

/** Made-up probabilities for a data file. Later detectors are better. */
export const predictions = once((folder, data, detector = 0, seed = 1) => {
  const random = new Random(detector, seed, truthOf(data).length);
  const probability = (label) => 1 / (1 + Math.exp(3 - (0.5 + detector / 10) * label - random.normal()));
  const lines = truthOf(data).map(({ idx, target }) => `${idx}\t${probability(target)}\n`);
  return written(join(folder, `${detector}-${seed}.txt`), lines.join(""));
});

/** Where the release is timed too, it trains the model, so that both builds can open it. */
export const tokensModel = once((folder) => {
  run((flags.scale ? ours : released())("train", "--model", "tokens", "--data", dataset(1), "--out", folder));
  return join(folder, "model");
});

/** A clone of curl, in whose working tree so many C files have changed. */
export const curl = once((folder, changed) => {
  if (!flags.curl) throw new Missing("--curl REPOSITORY");
  run(["git", "clone", "--shared", resolve(flags.curl), folder]);
  for (const name of run(["git", "ls-files", "*.[ch]"], folder).trim().split("\n").slice(0, changed)) {
    const code = readFileSync(join(folder, name), "utf8");
    written(join(folder, name), `${code.replace("\n{\n", "\n{\n  changed();\n")}int added;\n`);
  }
  return folder;
});

/** A list of curl's latest commits to its library, 50 at the usual size. */
export const fixes = once((folder, size) => {
  const commits = run(["git", "rev-list", `-${Math.ceil(50 * size)}`, "HEAD", "--", "lib/*.c"], curl(0));
  return written(join(folder, "fixes.txt"), commits);
});

/** The test split's functions, ten in a file. */
export const sourceTree = once((folder, size) => {
  const code = rowsOf(split(size, "test")).map(({ func }) => func);
  mkdirSync(join(folder, "src"));
  for (let at = 0; at < code.length; at += 10) written(join(folder, `src/${at}.c`), code.slice(at, at + 10).join("\n"));
  return folder;
});

/** The flags that ask about so many rows, of a server that thinks for 4,400 tokens before each answer. */
export const longAnswers = once(async (folder, count) => {
  const entry = (token, at) => ({ token, logprob: -(at % 97) / 131, bytes: [...Buffer.from(token)], top_logprobs: [] });
  const thoughts = Array.from({ length: 4396 }, (_, at) => [" the", " buffer", " is", " copied", "."][at % 5]);
  const thinking = ["<think>", ...thoughts, "</think>", "\n\n"].map(entry);
  const opening = thinking.map(({ token }) => token).join("");
  const server = await chatServer(({ model }, request) => {
    const [word, other] = request % 3 ? ["NO", "YES"] : ["YES", "NO"];
    const answer = completion(model, word, { chances: { [word]: 0.9, [other]: 0.1 } });
    answer.choices[0].message.content = opening + word;
    answer.choices[0].logprobs.content = [...thinking, answer.choices[0].logprobs.content[0]];
    return answer;
  });
  const rows = Array.from({ length: count }, (_, row) =>
    JSON.stringify({ func: `void f${row}(char *s) { puts(s); }` }),
  );
  const data = written(join(folder, "rows.jsonl"), rows.join("\n"));
  return ["--model", "llm:m", "--endpoint", server.endpoint, "--data", data];
});
