import { existsSync, readdirSync, statSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { availableParallelism, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Input } from "../../data/input.js";
import { functionFileNames, writeFunctionFiles } from "../../languages/function-files.js";
import { languageOf } from "../../languages/languages.js";
import { mapConcurrently } from "../../support/concurrently.js";
import { InputError } from "../../support/errors.js";
import { hashFile, hashOf } from "../../support/hash.js";
import type { OnProgress } from "../../support/progress.js";
import { runChild } from "../child.js";
import type { Predicted } from "../detector.js";
import type { TrainingFreeKind } from "../kind.js";
import { scoreFindings } from "./findings.js";
import { TOOLS } from "./tools.js";

interface Use {
  name: string;
  rules: string;
  timeout: number;
}

async function outputOf({ name, timeout }: Use, words: readonly string[], where = {}): Promise<string[]> {
  const lines: string[] = [];
  const ifMissing = `${name} is not on PATH. Install it: ${TOOLS[name].install}`;
  await runChild([name, ...words], { name, ifMissing, timeout, ...where, onLine: (line) => lines.push(line) });
  return lines;
}

/** Runs the tool on each function as a file of its own. One in a language that the tool does not read is unparsed. */
async function analyse(use: Use, rows: readonly Input[], onProgress?: OnProgress): Promise<Predicted> {
  const tool = TOOLS[use.name];
  const names = functionFileNames(rows);
  const foreign = new Set(
    names.filter((_, row) => tool.languages?.includes(languageOf(rows[row])?.name ?? "") === false),
  );
  if (rows.length > 0 && names.every((name) => foreign.has(name))) {
    throw new InputError(`${use.name} reads only C and C++, and these functions are in ${rows[0].language}.`);
  }
  const folder = await mkdtemp(join(tmpdir(), "vulnassay-"));
  try {
    const files = (await writeFunctionFiles(folder, rows, names)).filter((name) => !foreign.has(name));
    const batches = Array.from({ length: Math.ceil(files.length / tool.batch) }, (_, at) =>
      files.slice(at * tool.batch, (at + 1) * tool.batch),
    );
    let done = 0;
    const reports = await mapConcurrently(batches, availableParallelism(), async (batch) => {
      const report = tool.read(
        await outputOf(use, [...tool.arguments(use.rules), ...batch], { cwd: folder, answersOn: tool.answersOn }),
        batch,
      );
      done += batch.length;
      onProgress?.({ type: "progress", task: `Running ${use.name}`, done, total: files.length, unit: "files" });
      return report;
    });
    const unparsed = [...foreign, ...reports.flatMap((report) => report.unparsed)];
    return scoreFindings({ findings: reports.flatMap(({ findings }) => findings), unparsed }, rows, names);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function hashRules(path: string): Promise<string> {
  if (statSync(path).isFile()) return hashFile(path);
  const files = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => /\.(ya?ml|json)$/.test(name));
  const hashes: string[] = [];
  for (const name of files.sort()) hashes.push(await hashFile(join(path, name)));
  return hashOf(hashes);
}

/** One of the static analysers in `TOOLS`. Its version and its rules' text stand for it in a run's id. */
export const analyser: TrainingFreeKind = {
  role: "detector",
  version: 1,
  isTrainingFree: true,
  takes: (model) => Object.hasOwn(TOOLS, model),

  checkFlags({ rules }, models) {
    const takers = Object.keys(TOOLS).filter((name) => TOOLS[name].takesRules);
    if (rules && !models.some((model) => takers.includes(model))) {
      throw new InputError(`--rules is for --model ${takers.join(" or ")}.`);
    }
  },

  describe: ([{ modelRevision }]) =>
    `We ran ${modelRevision} on each function as a file of its own, and took the severity of its worst finding as the score.`,

  plan(model, { rules }) {
    if (!TOOLS[model].takesRules) return [{ kind: "analyser", model }];
    if (rules !== undefined && existsSync(rules)) return [{ kind: "analyser", model, rules }];
    throw new InputError(
      `${model} needs --rules with a file or folder of rules on this machine${rules ? `, and there is no ${rules}` : ""}. ` +
        "Download a registry's rules first, so that the result can be repeated.",
    );
  },

  identify: (settings) => ({ settings, name: settings.model, unhashed: ["rules"] }),

  async prepare([{ model, rules }], { settings }) {
    const use = { name: model, rules: resolve(rules ?? ""), timeout: settings.timeout };
    const version = (await outputOf(use, TOOLS[model].versionArguments))[0]?.match(/\d.*/)?.[0] ?? "unknown";
    const revision = `${model} ${version}${rules ? ` with the rules ${(await hashRules(rules)).slice(0, 12)}` : ""}`;
    return {
      revision,
      detectorOf: (_, { onProgress }) => ({
        name: model,
        identity: [revision, analyser.version],
        languages: TOOLS[model].languages,
        asksOnce: true,
        predict: async ({ rows }) => ({ ...(await analyse(use, rows, onProgress)), versions: { [model]: version } }),
      }),
    };
  },
};
