// Holds the index's direct callees and callers to GCC's own call graph.
// Usage: npm run bench -- agreement/call-graph TREE BUILD [--wrong]
// TREE is a git checkout. BUILD holds two files for each source of one build, which named them by absolute paths: the
// .ci file of `gcc -O0 -fcallgraph-info`, and the .i file of `gcc -O0 -E -dD -dI`.
//
// An edge joins two different functions of the tree. Calls through macros count, and calls through pointers don't.
// "Raw" indexes the whole tree, and asks about each function that was compiled: an edge to or from code that the
// preprocessor or the build left out is wrong there. "As configured" indexes only what the compiler read.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Relations } from "../../dist/context/relations.js";
import { parseFile } from "../../dist/context/revisions.js";
import { SourceIndex } from "../../dist/context/source-index.js";
import { c } from "../../dist/languages/c/c.js";
import { sourceText } from "../../dist/languages/languages.js";
import { remembered } from "../../dist/support/group-by.js";
import { target } from "../harness.js";

const { positionals, values } = parseArgs({ allowPositionals: true, options: { wrong: { type: "boolean" } } });
const [tree, build] = positionals.map((path) => resolve(path));
const listed = String(execFileSync("git", ["-C", tree, "ls-files", "-z"], { maxBuffer: 1 << 28 })).split("\0");
const paths = listed.filter((path) => c.fileName.test(path));
const sources = new Map(paths.map((path) => [path, sourceText(readFileSync(join(tree, path)))]));
const built = (pattern) =>
  readdirSync(build, { recursive: true }).flatMap((name) => (pattern.test(name) ? join(build, name) : []));
const inTree = (path) => relative(tree, resolve(build, path));

/** The compiled functions of the tree by their symbols, and the calls between them. */
function compilersGraph() {
  const functions = new Map();
  const units = built(/\.ci$/).map((path) => {
    const text = readFileSync(path, "utf8");
    const own = new Map();
    const nodes = text.matchAll(/^node: \{ title: "(.*?)" label: "(.*?)\\n(.*?):(\d+):\d+" \}/gm);
    for (const [, symbol, name, file, line] of nodes) {
      if (sources.has(inTree(file))) own.set(symbol, { name, file: inTree(file), line: Number(line) });
    }
    for (const [symbol, found] of own) functions.set(symbol, found);
    return { own, calls: [...text.matchAll(/^edge: \{ sourcename: "(.*?)" targetname: "(.*?)"/gm)] };
  });
  const calls = units.flatMap(({ own, calls }) =>
    calls.map(([, from, to]) => [own.get(from), own.get(to) ?? functions.get(to)]),
  );
  return { compiled: units.flatMap(({ own }) => [...own.values()]), calls: calls.filter(([from, to]) => from && to) };
}

/** The files that the compiler read, with each branch of an `#if` emptied if none of its lines came through. */
function configuredSources() {
  const kept = new Map();
  for (const path of built(/\.ii?$/)) {
    let [lines, line] = [new Set(), 0];
    for (const text of readFileSync(path, "utf8").split("\n")) {
      const marker = /^# (\d+) "(.*)"/.exec(text);
      if (marker) [lines, line] = [remembered(kept, inTree(marker[2]), () => new Set()), Number(marker[1])];
      else if (text.trim()) lines.add(line++);
      else line++;
    }
  }
  const configured = (text, lines) => {
    let first = 1;
    const branches = text.split(/^(?=[ \t]*#[ \t]*(?:if|el|endif))/m).map((branch) => {
      const own = branch.split("\n");
      const isKept = own.slice(0, -1).some((_, at) => lines.has(first + at));
      first += own.length - 1;
      return isKept ? branch : own[0].replace(/^(\s*#\s*\w+)?.*/, "$1") + "\n".repeat(own.length - 1);
    });
    return branches.join("");
  };
  return new Map(
    [...sources].flatMap(([path, text]) => (kept.has(path) ? [[path, configured(text, kept.get(path))]] : [])),
  );
}

async function compare(title, texts, { compiled, calls }) {
  const index = new SourceIndex();
  for (const [path, text] of texts) index.set(path, await parseFile(text));
  const relations = new Relations(index);
  const lines = new Map();
  const linesOf = (one) =>
    remembered(lines, one, () => [one.start, one.end].map((at) => one.file.text.slice(0, at).split("\n").length));
  const definitionOf = ({ file, line }) =>
    index.files
      .get(file)
      ?.definitions.find((one) => one.kind === "function" && linesOf(one)[0] <= line && line <= linesOf(one)[1]);
  const idOf = (one) => `${one.file.path}:${linesOf(one)[0]} ${one.name}`;
  // A function that the index lacks, as one that a macro defines, keeps its edges, which are then missed.
  const compiledId = (one) => (definitionOf(one) ? idOf(definitionOf(one)) : `${one.file}:${one.line} ${one.name}`);
  const edges = (pairs) => new Set(pairs.filter(([from, to]) => from !== to).map((pair) => pair.join(" -> ")));
  const truth = edges(calls.map((pair) => pair.map(compiledId)));
  const asked = [...new Set(compiled.flatMap((one) => definitionOf(one) ?? []))];
  const askedIds = new Set(asked.map(idOf));
  const calleesOf = (one) =>
    [...relations.usesOf(one).named, ...relations.usesOf(one).implied].filter(({ kind }) => kind === "function");
  const found = {
    callees: edges(asked.flatMap((one) => calleesOf(one).map((callee) => [idOf(one), idOf(callee)]))),
    callers: edges(asked.flatMap((one) => relations.callersOf(one).map((caller) => [idOf(caller), idOf(one)]))),
  };
  console.log(`${title}: ${asked.length} functions, ${truth.size} edges`);
  for (const [name, ours] of Object.entries(found)) {
    const [extra, missed] = [
      [...ours].filter((edge) => !truth.has(edge)),
      [...truth].filter((edge) => !ours.has(edge)),
    ];
    const [precision, recall] = [1 - extra.length / ours.size, 1 - missed.length / truth.size];
    const figures = `${name}: precision ${precision.toFixed(3)}, recall ${recall.toFixed(3)}`;
    target(figures, "0.95 and 0.90", precision >= 0.95 && recall >= 0.9);
    const unbuilt = extra.filter((edge) => !edge.split(" -> ").every((id) => askedIds.has(id))).length;
    if (unbuilt > 0)
      console.log(`        ${unbuilt} of the ${extra.length} extra ones join a function that was not compiled`);
    if (!values.wrong) continue;
    for (const edge of extra) console.log(`    ${title}, ${name}, extra: ${edge}`);
    for (const edge of missed) console.log(`    ${title}, ${name}, missed: ${edge}`);
  }
}

const graph = compilersGraph();
await compare("Raw", sources, graph);
await compare("As configured", configuredSources(), graph);
