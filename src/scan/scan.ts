import { homedir } from "node:os";
import { basename, relative } from "node:path";
import { type ContextLimits, checkLimits } from "../context/choose-context.js";
import { analyser } from "../detectors/analysers/analyser.js";
import type { Detector, SavedModel } from "../detectors/detector.js";
import { isTrainingFree, kindOf } from "../detectors/kinds.js";
import { type ASKING_SETTINGS, askModel, estimateCost, loadModel, type ModelOptions } from "../detectors/load-model.js";
import type { Language } from "../languages/language.js";
import { LANGUAGES, languageOf } from "../languages/languages.js";
import { sigmoid } from "../metrics/calibration.js";
import type { CostEstimate } from "../records/cost-estimate.js";
import { variantName } from "../records/run-settings.js";
import type { Scan, ScanModel } from "../records/scan.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { modelSummary } from "../report/views/scan-statements.js";
import { resolveSettings } from "../settings/resolve-settings.js";
import { InputError } from "../support/errors.js";
import { withoutPaths } from "../support/paths.js";
import { analyseInFiles } from "./analyse-in-files.js";
import { answersOf, ifWorse, rank } from "./answers.js";
import { changesSince } from "./changes.js";
import { collectFunctions } from "./collect-functions.js";
import type { SourceFunction } from "./parse-all.js";
import { listSources, locate, type SourceTree } from "./source-tree.js";
import { contextsInTree } from "./tree-context.js";

/** How many functions are listed when neither `threshold` nor `top` is given. */
export const DEFAULT_TOP = 50;

export interface ScanOptions
  extends ContextLimits,
    Pick<ModelOptions, (typeof ASKING_SETTINGS)[number] | "trainData" | "onProgress"> {
  /** A folder or a file. */
  path: string;
  /** Whatever `predict` takes. */
  model: string | Detector;
  /** List the functions with this probability or more, or this score on another scale. With neither this nor `top`, those that the model flags. */
  threshold?: number;
  /** List at most this many. */
  top?: number;
  /** Take only the functions that are new or worse since this git revision. */
  since?: string;
  /** With `since`, take every function that changed, worse or not. */
  allChanged?: boolean;
  /** The share of its benign validation functions that a trained model may flag. By default 0.005. */
  fprBudget?: number;
  /** How an encoder reads a function. By default as it was measured, and whole if it never was. */
  reading?: ModelOptions["reading"];
  /** False takes the files that `.gitignore` leaves out, too. */
  ignore?: boolean;
  /** Paths to leave out, as patterns of a `.gitignore`. */
  exclude?: readonly string[];
  /** Whose files to take. By default the languages that the model was trained on, or that it reads. */
  language?: readonly string[];
}

function languagesNamed(names: readonly string[]): Language[] {
  const languages = names.map((name) => {
    const language = languageOf({ language: name });
    if (language) return language;
    throw new InputError(
      `scan cannot read ${name}. Choose --language from ${LANGUAGES.map((known) => known.name).join(", ")}.`,
    );
  });
  return [...new Set(languages)];
}

/** Else a job that is pointed at the wrong folder would pass for ever. */
function refuseEmpty(path: string, { files, ignored, excluded, languages }: SourceTree): void {
  if (files.length > 0) return;
  const causes = [
    ignored > 0 ? " Ignore files left out some paths, which --no-ignore takes." : "",
    excluded > 0 ? " --exclude left out some paths." : "",
  ];
  throw new InputError(
    `${path} holds no source file in ${languages.map(({ title }) => title).join(" or ")}.${causes.join("")} For another language, give --language.`,
  );
}

async function gather(options: ScanOptions) {
  const { path, model: given, since, allChanged, ignore = true, exclude = [], language, ...rest } = options;
  const { threshold, top, depth, contextSize, ...flags } = rest;
  const { onProgress } = flags;
  checkListing(options);
  await locate(path);
  const detector = await loadModel(given, flags, { foreignReading: "windows", isOwnCode: true });
  const { threads, fprBudget } = (await resolveSettings({ threads: flags.threads, fprBudget: flags.fprBudget }))
    .settings;
  const model = describeModel(typeof given === "string" ? given : given.name, detector, fprBudget);
  if (flags.fprBudget !== undefined && !model.budget) {
    const isOld = detector.record && !detector.record.budgets;
    const advice = isOld ? "Run the command that trained it again, which adds them." : "Leave the flag out.";
    throw new InputError(`--fpr-budget needs thresholds from validation scores, and ${model.name} has none. ${advice}`);
  }
  const limits = checkLimits({ depth, contextSize }, model.context === "real");
  const tree = await listSources(path, {
    languages: languagesNamed(language ?? model.languages),
    useIgnoreFiles: ignore,
    exclude,
  });
  refuseEmpty(path, tree);
  if (exclude.length > 0 && tree.excluded === 0)
    onProgress?.({ type: "warning", message: `--exclude ${exclude.join()} matches no source file or folder.` });
  const changes = since === undefined ? null : await changesSince(since, tree, onProgress);
  const { functions, ...faults } = await collectFunctions(tree, changes, { onProgress, threads });
  const before = allChanged ? [] : functions.flatMap(({ before }) => before ?? []);
  const asked = [...functions, ...before];
  const beside =
    model.context === "real"
      ? await contextsInTree(
          tree,
          changes,
          { now: functions, before },
          { ...limits, useIgnoreFiles: ignore, onProgress },
        )
      : null;
  const rows = asked.map(({ text, source }, row) => ({
    func: text,
    language: source.language,
    context: beside?.contexts[row],
  }));
  return { detector, model, tree, changes, functions, faults, asked, file: { rows }, context: beside?.counts ?? null };
}

/** What `scan` would ask of an LLM. It sends nothing. */
export async function quoteScan(options: ScanOptions): Promise<CostEstimate> {
  const { detector, file } = await gather(options);
  return estimateCost(detector, file);
}

/** Finds the functions under a path, and ranks them by a detector. */
export async function scan(options: ScanOptions): Promise<Scan> {
  const { threshold, top, onProgress } = options;
  const { detector, tree, changes, functions, faults, asked, file, ...found } = await gather(options);
  // A saved model or a caller's own detector may have an analyser's name.
  const isAnalyser = analyser.takes(detector.name) && detector.asksOnce;
  const score = () => (isAnalyser ? analyseInFiles(detector, asked, file.rows) : askModel(detector, file, onProgress));
  const scored = functions.length > 0 ? await score() : null;
  if (scored?.kind !== "any-scale") requireProbability(threshold);
  const isYesNo = detector.record ? detector.record.budgets?.length === 0 : scored?.flags || scored?.kind === "hard";
  const flagsBy = isYesNo ? "own-rule" : scored?.kind === "any-scale" ? null : "threshold";
  const model = { ...found.model, flagsBy } as const;
  const answers = scored && answersOf(asked, scored, model.budget);
  const answered = functions.flatMap((one) => answers?.get(one) ?? []);
  const before = ({ before }: SourceFunction) => before && answers?.get(before);
  const ranked = rank(changes ? answered.flatMap((now) => ifWorse(now, before(now.found), threshold) ?? []) : answered);
  const unasked = threshold === undefined && top === undefined;
  // Known fixes have no ranking whose tail could be spared.
  const listing = unasked
    ? { threshold: model.threshold, top: scored?.matches ? null : DEFAULT_TOP }
    : { threshold: threshold ?? 0, top: top ?? null };
  const reaching = ranked.filter(({ score, flagged }) =>
    unasked ? flagged || !model.flagsBy : !threshold || score >= threshold,
  );
  const listed = reaching.slice(0, listing.top ?? undefined);
  const placesOf = (holds: (row: number) => boolean | undefined) =>
    functions.filter((_, row) => holds(row)).map(({ file, name, line }) => ({ file, name, line }));
  return {
    tool: "vulnassay scan",
    formatVersion: FORMAT_VERSION,
    model: { summary: modelSummary(model, tree.languages), ...model },
    root: publicRoot(tree.root),
    languages: tree.languages.map(({ name }) => name),
    since: changes && { ref: changes.ref, commit: changes.commit },
    context: found.context,
    listing,
    counts: {
      files: tree.files.length,
      ignored: tree.ignored,
      excluded: tree.excluded,
      scored: answered.length,
      flagged: ranked.filter(({ flagged }) => flagged).length,
      noWorse: answered.length - ranked.length,
      cut: functions.filter((_, row) => scored?.cut?.[row]).length,
      belowThreshold: ranked.length - reaching.length,
      beyondTop: reaching.length - listed.length,
    },
    functions: listed,
    unanswered: placesOf((row) => Number.isNaN(scored?.scores[row]) || scored?.unparsed?.[row]),
    ...faults,
  };
}

/** From the working folder where one holds the other, so that a script can still open the files. */
function publicRoot(root: string): string {
  const path = relative(".", root) || ".";
  const names = path.split("/");
  const isInLine = names.every((name) => name === "..") || !(names[0] === ".." || names.includes(basename(homedir())));
  return isInLine ? path : withoutPaths(root);
}

function requireProbability(threshold = 0): void {
  if (!(threshold >= 0 && threshold <= 1)) throw new InputError("--threshold takes a probability, from 0 to 1.");
}

function checkListing({ threshold, top, model, since, allChanged }: ScanOptions): void {
  if (allChanged && since === undefined) throw new InputError("--all-changed needs --since.");
  // Any other model may turn out to score on a scale of its own.
  if (Number.isNaN(threshold) || (typeof model === "string" && !isTrainingFree(kindOf(model))))
    requireProbability(threshold);
  if (top !== undefined && !(Number.isInteger(top) && top > 0)) {
    throw new InputError("--top takes a whole number above 0. To list every function, give --threshold 0.");
  }
}

/** All that a scan knows of how far its model can be trusted. */
function describeModel(
  name: string,
  { record, input, context, asTrained, languages = ["c"] }: SavedModel,
  fprBudget: number,
): Omit<ScanModel, "flagsBy"> {
  if (input?.commitContext) {
    throw new InputError(
      `${name} was trained with --commit-context: it reads the message of the commit that fixes a function, and source ` +
        "code has none. Scan with a model that was trained without it.",
    );
  }
  if (context === "shuffled")
    throw new InputError(
      "Shuffled context is a placebo for labelled data. Scan with --context real or --context none.",
    );
  const budget = record?.budgets?.findLast((saved) => saved.fprBudget <= fprBudget) ?? null;
  return {
    name: withoutPaths(name),
    languages,
    trainedAs: record && withoutPaths(variantName(record.settings)),
    calibration: record?.calibration ?? null,
    threshold: budget ? sigmoid(budget.logit) : (record?.threshold ?? 0.5),
    budget,
    reading: input?.reading ?? null,
    measuredReading: record?.settings.reading ?? null,
    context,
    measuredContext: record && (record.settings.context ?? "none"),
    measured: asTrained && record?.measured ? { ...record.measured, ...budget?.test } : null,
  };
}
