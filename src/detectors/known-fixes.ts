import { existsSync } from "node:fs";
import { join } from "node:path";
import { fingerprintsOf } from "../audit/fingerprints.js";
import { excerptChanges } from "../audit/pair-excerpt.js";
import { describeCosmetic } from "../audit/trivial-changes.js";
import type { Input } from "../data/input.js";
import { loadDataset } from "../data/load-dataset.js";
import type { FixMatch } from "../data/predictions/remarks.js";
import { FIXES_FILE, fixesIn, fixLine, type KnownFix, MINED_FIXES } from "../fixes/known-fix.js";
import { DROP_REASONS, type Lack, learnFixes, type Matcher } from "../fixes/matcher.js";
import { languageOf } from "../languages/languages.js";
import { verifiedModelRecord } from "../records/model-record.js";
import { InputError } from "../support/errors.js";
import { atomicWrite } from "../support/files.js";
import { groupBy } from "../support/group-by.js";
import { hashOf } from "../support/hash.js";
import type { ThreadOptions } from "../support/pool.js";
import type { OnProgress } from "../support/progress.js";
import { counted, listOf } from "../support/text.js";
import type { Detector, Predicted } from "./detector.js";
import type { Environment, PrepareOptions, TrainingFreeKind } from "./kind.js";

const NAME = "known-fixes";
const PAIRS_ADVICE = 'Give --fixed-pairs a paired file, or a folder that "vulnassay mine" wrote.';
const LEAK =
  "--fixed-pairs holds functions of the validation or test data, so the figures would measure only its memory. " +
  "Leave it out to learn the training pairs.";

/** Lexes the inputs, on several threads if they are many. */
async function lexed(inputs: readonly Input[], options: ThreadOptions) {
  const fingerprints = await fingerprintsOf(inputs, options);
  return inputs.map((input, at) => ({ ...input, ...fingerprints[at] }));
}

async function learn(fixes: readonly KnownFix[], options: ThreadOptions): Promise<Matcher> {
  const texts = fixes.flatMap(({ func, fix, language }) => [func, fix].map((func) => ({ func, language })));
  const halves = (await lexed(texts, options)).map((row) => ({ row, code: row.code, language: languageOf(row) }));
  return learnFixes(
    fixes.map(({ commit }, at) => {
      const [vulnerable, fixed] = halves.slice(2 * at, 2 * at + 2);
      const isCosmetic = describeCosmetic({ vulnerable, fixed }) !== null;
      return { vulnerable: vulnerable.row, fixed: fixed.row, commit, isCosmetic };
    }),
  );
}

/** Notes on the pairs that were dropped. Refuses if none is left, since every function would then pass. */
function droppedNotes({ dropped }: Matcher): string[] {
  const counts = Object.entries(DROP_REASONS).flatMap(([reason, words]) => {
    const { length } = dropped.filter((own) => own === reason);
    return length > 0 ? `${length.toLocaleString("en")} ${words}` : [];
  });
  const note = `Of its ${counted(dropped.length, "pair")}, it dropped ${listOf(counts)}.`;
  if (!dropped.includes(null)) throw new InputError(`${NAME} has no fix to look for. ${note}`);
  return counts.length > 0 ? [note] : [];
}

/** One match for each CVE of each fix. If a commit fixed several functions, only the closest is reported. */
function matchesOf(row: Input, lacks: readonly Lack[], fixes: readonly KnownFix[]): FixMatch[] {
  return [...groupBy(lacks, ({ pair }) => fixes[pair].commit ?? pair).values()].flatMap(([{ pair, lines }]) => {
    const { func, fix, cves = [null], commit } = fixes[pair];
    const [own, madeIn] = [row.func, func].map((code) => languageOf(row)?.functionName(code));
    const elsewhere = madeIn && madeIn !== own && { madeIn };
    return cves.map((cve) => ({ cve, commit, lines, ...elsewhere, fix: excerptChanges(func, fix) }));
  });
}

/** `unfair` holds functions whose labels it has seen. Asking about one of them is an error. */
function detectorOf(fixes: readonly KnownFix[], options: ThreadOptions, unfair = new Set<string>()): Detector {
  let matcher: Matcher | undefined;
  return {
    name: NAME,
    languages: [...new Set(fixes.flatMap((fix) => languageOf(fix)?.name ?? []))],
    async predict({ rows }): Promise<Predicted> {
      if (rows.some(({ func }) => unfair.has(func))) throw new InputError(LEAK);
      matcher ??= await learn(fixes, options);
      const [{ lackedBy }, notes] = [matcher, droppedNotes(matcher)];
      const matches = (await lexed(rows, options)).map((row) => matchesOf(row, lackedBy(row), fixes));
      const scores = Float64Array.from(rows, (row, at) => (languageOf(row) ? Math.sign(matches[at].length) : NaN));
      const lines = matches.map((own) => [...new Set(own.flatMap(({ lines }) => lines))]);
      return { kind: "hard", scores, flags: null, lines, matches, notes };
    },
    save: (folder) => atomicWrite(join(folder, FIXES_FILE), fixes.map(fixLine)),
  };
}

async function readFixes(source: string, onProgress?: OnProgress): Promise<KnownFix[]> {
  const path = existsSync(join(source, MINED_FIXES)) ? join(source, MINED_FIXES) : source;
  const { splits } = await loadDataset(path, { paired: true, onProgress }).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`${PAIRS_ADVICE} This is none:\n${error.message}`) : error;
  });
  return Object.values(splits).flatMap(({ paired }) => (paired ? fixesIn(paired) : []));
}

/** Flags a function that lacks one of some fixes: those of `--fixed-pairs`, or else the training pairs. */
export const knownFixes: TrainingFreeKind = {
  role: "detector",
  version: 1,
  isTrainingFree: true,
  takes: (model) => model === NAME,
  checkFlags({ fixedPairs }, models) {
    if (fixedPairs && !models.includes(NAME)) throw new InputError(`--fixed-pairs is for --model ${NAME}.`);
  },
  plan: (model, { fixedPairs }) => [{ kind: NAME, model, ...(fixedPairs && { hasOwnPairs: true }) }],
  describe: ([{ settings }]) =>
    `We ran ${NAME}, which flags a function that has the code that a known fix removes and no sign of that fix, ` +
    `with the fixes of ${"hasOwnPairs" in settings ? "a separate file of pairs" : "the training pairs"}.`,

  async prepare(_, { settings, train, trainPairs, onProgress }: Environment & Partial<PrepareOptions>) {
    const [{ fixedPairs, threads }, training] = [settings, trainPairs ?? train];
    const fixes = fixedPairs ? await readFixes(fixedPairs, onProgress) : training ? fixesIn(training) : [];
    if (fixes.length === 0) throw new InputError(`${NAME} has no pairs to learn fixes from. ${PAIRS_ADVICE}`);
    const unfair = new Set(train && fixedPairs ? fixes.flatMap(({ func, fix }) => [func, fix]) : []);
    for (const { func } of [train, trainPairs].flatMap((file) => file?.rows ?? [])) unfair.delete(func);
    const revision = hashOf([fixes, knownFixes.version]);
    return { revision, detectorOf: () => ({ ...detectorOf(fixes, { threads }, unfair), identity: revision }) };
  },

  async load(source, { threads }) {
    const path = join(source, FIXES_FILE);
    if (!existsSync(path)) return null;
    const record = await verifiedModelRecord(source);
    return { ...detectorOf(await readFixes(path), { threads }), record, input: null, asTrained: true };
  },
};
