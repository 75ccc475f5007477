// Scans source trees, and compares the functions in the SARIF with those that Universal Ctags lists.
// Usage: npm run bench -- agreement/scan [--language NAME] MODEL FOLDER...
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { formatScan, scan } from "../../dist/index.js";
import { groupBy } from "../../dist/support/group-by.js";
import { sarifErrors } from "../../test/scan/sarif-schema.js";
import { hardware, peakGigabytes, target, timed } from "../harness.js";

const { values, positionals } = parseArgs({ options: { language: { type: "string" } }, allowPositionals: true });
const [{ language = "c" }, [model, ...folders]] = [values, positionals];
if (folders.length === 0) throw new Error("Usage: npm run bench -- agreement/scan [--language NAME] MODEL FOLDER...");

/** The kinds of tag that are functions, and the share of them to be found. */
const { kinds, goal } = {
  c: { kinds: ["--languages=C,C++", "--kinds-C=f", "--kinds-C++=f"], goal: 95 },
  java: { kinds: ["--languages=Java", "--kinds-Java=m"], goal: 98 },
  python: { kinds: ["--languages=Python", "--kinds-Python=fm"], goal: 98 },
  javascript: { kinds: ["--languages=JavaScript", "--kinds-JavaScript=fmgGS", "--extras=-{anonymous}"], goal: 98 },
  go: { kinds: ["--languages=Go", "--kinds-Go=f"], goal: 98 },
}[language];

function ctags(cwd, ...flags) {
  return execFileSync("ctags", flags, { cwd, encoding: "utf8", maxBuffer: 1 << 30 })
    .trim()
    .split("\n");
}

function functionTags(folder) {
  const flags = ["-R", "--links=no", "--sort=no", "--output-format=json", "--fields=+ne"];
  return ctags(folder, ...flags, ...kinds, "-f", "-").map(JSON.parse);
}

/** Ctags lists Java's abstract methods too, which have no code to score. */
function lacksBody({ path, line }, folder) {
  const rest = readFileSync(join(folder, path), "utf8")
    .split("\n")
    .slice(line - 1);
  return language === "java" && rest.join("\n").match(/[{;]/)?.[0] === ";";
}

function functionsIn(log, root, folder) {
  return log.runs[0].results.map(({ locations: [{ physicalLocation, logicalLocations }] }) => ({
    path: relative(resolve(folder), join(root, decodeURIComponent(physicalLocation.artifactLocation.uri))),
    name: logicalLocations[0].fullyQualifiedName,
    ...physicalLocation.region,
  }));
}

/** A tag is found when a function of its own holds its line and has its name. */
function match(tags, functions) {
  const byFile = groupBy(functions, ({ path }) => path);
  const unclaimed = new Set(functions);
  const squeezed = ({ name }) => `::${name.replace(/\s|(?<!operator ?)\(.*/g, "").replaceAll(".", "::")}`;
  const outcomes = tags.map((tag) => {
    const holders = (byFile.get(tag.path) ?? []).filter(
      (held) => held.startLine <= tag.line && tag.line <= held.endLine,
    );
    const own = holders.find((held) => unclaimed.has(held) && squeezed(held).endsWith(squeezed(tag)));
    unclaimed.delete(own);
    return { tag, own, holder: holders[0] };
  });
  return { outcomes, unclaimed };
}

const percent = (part, whole) => `${((100 * part) / whole).toFixed(2)}%`;

console.log(`${hardware()}, ${ctags(".", "--version")[0].split(",")[0]}`);
for (const folder of folders) {
  const { result, seconds } = await timed(() => scan({ path: folder, model, language: [language], threshold: 0 }));
  const log = JSON.parse(formatScan(result, "sarif"));
  const tags = functionTags(folder);
  const { outcomes, unclaimed } = match(tags, functionsIn(log, result.root, folder));
  const found = outcomes.filter(({ own }) => own);
  const missed = outcomes.filter(({ own }) => !own);
  const files = [...new Set(tags.map(({ path }) => path))];
  const lines = files.reduce((sum, path) => sum + readFileSync(join(folder, path), "latin1").split("\n").length - 1, 0);

  console.log(`\n${basename(folder)}: ${lines} lines in the ${files.length} files where Ctags lists functions`);
  for (const { tag, holder } of missed) {
    console.log(`  missed ${tag.path}:${tag.line} ${tag.name}${holder ? `, scored in ${holder.name}` : ""}`);
  }
  for (const { file, cause, detail } of result.unparsed) console.log(`  ${cause} ${file}: ${detail}`);
  const defined = outcomes.filter(({ tag, own }) => own || !lacksBody(tag, folder)).length;
  const sameEnd = found.filter(({ tag, own }) => tag.end === own.endLine).length;
  console.log(
    `Scored ${result.counts.scored} functions in ${seconds.toFixed(1)} s, ${unclaimed.size} of them without a tag. ` +
      `${result.unparsed.length} files were not fully parsed. Peak memory so far: ${peakGigabytes().toFixed(2)} GB.\n` +
      `Of ${missed.length} missed, ${missed.filter(({ holder }) => holder).length} lie in a scored function, and ${tags.length - defined} have no body. ` +
      `${percent(sameEnd, found.length)} of those found end on Ctags' line.`,
  );
  target(
    `found ${found.length} of the ${defined} with a body, ${percent(found.length, defined)}; ` +
      `of all ${tags.length}, ${percent(found.length, tags.length)}`,
    `${goal}%`,
    100 * found.length >= goal * defined,
  );
  const errors = sarifErrors(log);
  target(`${errors.length} errors against the SARIF schema ${errors.slice(0, 3)}`.trim(), "none", errors.length === 0);
}
