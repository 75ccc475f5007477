import { existsSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Input } from "../../data/input.js";
import {
  functionFileNames,
  statedExtension,
  withoutSuppressions,
  writeFunctionFiles,
} from "../../languages/function-files.js";
import { languageOf } from "../../languages/languages.js";
import { mapConcurrently } from "../../support/concurrently.js";
import { InputError } from "../../support/errors.js";
import { hashFile, hashOf } from "../../support/hash.js";
import type { OnProgress } from "../../support/progress.js";
import { runChild } from "../child.js";
import { makeTemporary } from "../clean-up.js";
import type { Predicted } from "../detector.js";
import type { TrainingFreeKind } from "../kind.js";
import { belowDeclarations, declarationsOf } from "./declarations.js";
import { type Analysis, analysesOf, joinAnalyses, joinReports, scoreFindings } from "./findings.js";
import { TOOLS } from "./tools.js";

interface ToolOptions {
  name: string;
  rules: string;
  timeout: number;
  isOwnCode?: boolean;
  onProgress?: OnProgress;
}

async function outputOf({ name, timeout }: ToolOptions, words: readonly string[], where = {}): Promise<string[]> {
  const lines: string[] = [];
  const ifMissing = `${name} is not on PATH. Install it: ${TOOLS[name].install}`;
  await runChild([name, ...words], { name, ifMissing, timeout, ...where, onLine: (line) => lines.push(line) });
  return lines;
}

/** Runs the tool on each text, saved under its name in `names`, with the declarations in `above` put before it. */
async function runOnFiles(
  options: ToolOptions,
  texts: readonly string[],
  names: readonly string[],
  above: readonly string[],
): Promise<Analysis[]> {
  const tool = TOOLS[options.name];
  const [folder, remove] = makeTemporary({
    make: () => mkdtempSync(join(tmpdir(), "vulnassay-")),
    cleanUp: (made) => rmSync(made, { recursive: true, force: true }),
    lastResort: (made) => ["rm", "-rf", "--", made],
  });
  try {
    const files = await writeFunctionFiles(folder, texts, names, above);
    const batches = Array.from({ length: Math.ceil(files.length / tool.batch) }, (_, at) =>
      files.slice(at * tool.batch, (at + 1) * tool.batch),
    );
    let done = 0;
    const reports = await mapConcurrently(batches, availableParallelism(), async (batch) => {
      const report = tool.read(
        await outputOf(options, [...tool.arguments(options.rules), ...batch], {
          cwd: folder,
          answersOn: tool.answersOn,
        }),
        batch,
      );
      done += batch.length;
      options.onProgress?.({
        type: "progress",
        task: `Running ${options.name}`,
        done,
        total: files.length,
        unit: "files",
      });
      return report;
    });
    return analysesOf(joinReports(reports), names).map((analysis, row) => belowDeclarations(analysis, above[row]));
  } finally {
    remove();
  }
}

/** Runs the tool on each function as a file of its own, and as C++ too where it cannot be parsed as C. */
async function readFunctions(options: ToolOptions, rows: readonly Input[]): Promise<Analysis[]> {
  const shown = (row: Input) => (options.isOwnCode ? row.func : withoutSuppressions(row));
  const [texts, above] = [rows.map(shown), rows.map((row) => shown({ ...row, func: declarationsOf(row) }))];
  const files = rows.map((row, place) => ({ ...row, func: above[place] + row.func }));
  const names = functionFileNames(files, options.isOwnCode ? statedExtension : undefined);
  const analyses = await runOnFiles(options, texts, names, above);
  const mayBeCpp = [...rows.keys()].filter(
    (row) => !options.isOwnCode && analyses[row].unparsed && names[row].endsWith(".c"),
  );
  const of = (all: readonly string[]) => mayBeCpp.map((row) => all[row]);
  const asCpp = await runOnFiles(
    options,
    of(texts),
    of(names).map((name) => `${name}pp`),
    of(above),
  );
  for (const [at, row] of mayBeCpp.entries()) analyses[row] = joinAnalyses(analyses[row], asCpp[at]);
  return analyses;
}

/**
 * Analyses the rows. One in a language that the tool does not read counts as unparsed. One that cannot be parsed with
 * its context is tried again without it.
 */
async function analyse(options: ToolOptions, rows: readonly Input[]): Promise<Predicted> {
  const { languages } = TOOLS[options.name];
  const readable = [...rows.keys()].filter((row) => languages?.includes(languageOf(rows[row])?.name ?? "") ?? true);
  if (rows.length > 0 && readable.length === 0) {
    throw new InputError(`${options.name} reads only C and C++, and these functions are in ${rows[0].language}.`);
  }
  const analyses: Analysis[] = rows.map(() => ({ findings: [], unparsed: true }));
  const tryOn = async (chosen: readonly number[], inputOf: (row: Input) => Input) => {
    const tried = await readFunctions(
      options,
      chosen.map((row) => inputOf(rows[row])),
    );
    for (const [at, row] of chosen.entries()) analyses[row] = joinAnalyses(analyses[row], tried[at]);
  };
  await tryOn(readable, (row) => row);
  const mayParseAlone = readable.filter((row) => analyses[row].unparsed && declarationsOf(rows[row]) !== "");
  await tryOn(mayParseAlone, ({ context, ...row }) => row);
  return scoreFindings(analyses, rows);
}

async function hashRules(path: string): Promise<string> {
  if (statSync(path).isFile()) return hashFile(path);
  const files = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => /\.(ya?ml|json)$/.test(name));
  const hashes: string[] = [];
  for (const name of files.sort()) hashes.push(await hashFile(join(path, name)));
  return hashOf(hashes);
}

/** The static analysers in `TOOLS`. A run's id depends on the tool's version and the text of its rules. */
export const analyser: TrainingFreeKind = {
  role: "detector",
  version: 2,
  isTrainingFree: true,
  readsContext: true,
  takes: (model) => Object.hasOwn(TOOLS, model),

  checkFlags({ rules }, models) {
    const takers = Object.keys(TOOLS).filter((name) => TOOLS[name].takesRules);
    if (rules && !models.some((model) => takers.includes(model))) {
      throw new InputError(`--rules is for --model ${takers.join(" or ")}.`);
    }
  },

  describe: (records) =>
    `We ran ${records[0].modelRevision} on each function as a file of its own, and took the severity of its worst finding as the score.` +
    (records.some(({ settings }) => settings.context)
      ? " Of a context, it got the macros, types and globals, and no finding in those counted."
      : ""),

  plan(model, { rules }) {
    if (!TOOLS[model].takesRules) return [{ kind: "analyser", model }];
    if (rules !== undefined && existsSync(rules)) return [{ kind: "analyser", model, rules }];
    throw new InputError(
      `${model} needs --rules with a file or folder of rules on this machine${rules ? `, and there is no ${rules}` : ""}. ` +
        "Download a registry's rules first, so that the result can be repeated.",
    );
  },

  identify: (settings) => ({ settings, name: settings.model, unhashed: ["rules"] }),

  async prepare([{ model, rules }], { settings, isOwnCode }) {
    const options = { name: model, rules: resolve(rules ?? ""), timeout: settings.timeout, isOwnCode };
    const version = (await outputOf(options, TOOLS[model].versionArguments))[0]?.match(/\d.*/)?.[0] ?? "unknown";
    const revision = `${model} ${version}${rules ? ` with the rules ${(await hashRules(rules)).slice(0, 12)}` : ""}`;
    return {
      revision,
      detectorOf: (_, { onProgress }) => ({
        name: model,
        identity: [revision, analyser.version],
        languages: TOOLS[model].languages,
        asksOnce: true,
        predict: async ({ rows }) => ({
          ...(await analyse({ ...options, onProgress }, rows)),
          versions: { [model]: version },
        }),
      }),
    };
  },
};
