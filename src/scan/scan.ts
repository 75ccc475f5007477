import type { DataFile, Row } from "../data/row.js";
import { calibratedProbabilities } from "../evaluate/calibrate.js";
import { sigmoid } from "../metrics/calibration.js";
import { margins } from "../records/logits.js";
import type { Remedies } from "../records/run-settings.js";
import type { RankedFunction, Scan, ScanModel } from "../records/scan.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { modelSummary } from "../report/scan/statements.js";
import { type Detector, loadDetector } from "../study/load-detector.js";
import { resolveSettings } from "../study/resolve-settings.js";
import type { GivenSettings } from "../study/settings.js";
import { InputError, RunError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import { Changes } from "./changes.js";
import { collectFunctions, type SourceFunction } from "./collect-functions.js";
import { describeModel } from "./describe-model.js";
import { listSources } from "./source-tree.js";

export const SCAN_SETTINGS = ["precision", "device", "threads", "microBatchTokens"] as const;
/** How many functions are listed when neither `threshold` nor `top` is given. */
export const DEFAULT_TOP = 50;

export interface ScanOptions extends Pick<GivenSettings, (typeof SCAN_SETTINGS)[number]> {
  /** A folder or a file. */
  path: string;
  /** A saved model, or any two-class RoBERTa or BERT checkpoint. */
  model: string;
  /** List the functions with this probability or more. With neither this nor `top`, the model's own threshold. */
  threshold?: number;
  /** List at most this many. */
  top?: number;
  /** Take only the functions that differ from those at this git revision. */
  since?: string;
  /** How an encoder reads a function. By default `windows`, which covers all of it. */
  reading?: Remedies["reading"];
  /** False takes the files that `.gitignore` leaves out, too. */
  ignore?: boolean;
  onProgress?: OnProgress;
}

/** Finds the C and C++ functions under a path, and ranks them by a trained detector. */
export async function scan(options: ScanOptions): Promise<Scan> {
  const {
    path,
    model: name,
    threshold,
    top,
    since,
    reading = "windows",
    ignore = true,
    onProgress,
    ...flags
  } = options;
  checkListing(options);
  const { settings } = await resolveSettings({ ...flags, reading });
  const tree = await listSources(path, ignore);
  const changes = since === undefined ? null : await Changes.since(since, tree, onProgress);
  const { device, threads, microBatchTokens, precision } = settings;
  const detector = await loadDetector(name, { device, threads, microBatchTokens, precision, reading }, onProgress);
  refuseCommitContext(name, detector);
  const model = await describeModel(name, detector.record, reading);

  const { functions, unparsed } = await collectFunctions(tree, changes, onProgress);
  const ranked =
    functions.length > 0 ? rank(functions, margins(await detector.score(asRows(path, functions))), model) : [];
  const unasked = threshold === undefined && top === undefined;
  const listing = unasked
    ? { threshold: model.threshold, top: DEFAULT_TOP }
    : { threshold: threshold ?? 0, top: top ?? null };
  const reaching = ranked.filter(({ probability }) => probability >= listing.threshold);
  const listed = reaching.slice(0, listing.top ?? undefined);
  return {
    tool: "vulnassay scan",
    formatVersion: FORMAT_VERSION,
    model: { summary: modelSummary(model), ...model },
    root: tree.root,
    since: changes && { ref: changes.ref, commit: changes.commit },
    listing,
    counts: {
      files: tree.files.length,
      ignored: tree.ignored,
      scored: ranked.length,
      flagged: ranked.filter(({ flagged }) => flagged).length,
      belowThreshold: ranked.length - reaching.length,
      beyondTop: reaching.length - listed.length,
    },
    functions: listed,
    unparsed,
  };
}

function checkListing({ threshold, top }: ScanOptions): void {
  if (threshold !== undefined && !(threshold >= 0 && threshold <= 1)) {
    throw new InputError("--threshold takes a probability, from 0 to 1.");
  }
  if (top !== undefined && !(Number.isInteger(top) && top > 0)) {
    throw new InputError("--top takes a whole number above 0. To list every function, give --threshold 0.");
  }
}

function refuseCommitContext(name: string, { record }: Detector): void {
  if (record?.settings.kind !== "encoder" || !record.settings.commitContext) return;
  throw new InputError(
    `${name} was trained with --commit-context: it reads the message of the commit that fixes a function, and source ` +
      "code has none. Scan with a model that was trained without it.",
  );
}

function asRows(path: string, functions: readonly SourceFunction[]): DataFile<Row> {
  const unknown = { idx: null, label: null, pair: null, commit: null, project: null, message: null, date: null };
  const shared = { ...unknown, cwe: [], fields: [] };
  const rows = functions.map(({ text }, position) => ({ ...shared, position, func: text }));
  return { path, sha256: hashOf(functions.map(({ text }) => hashOf(text))), layout: "source", paired: false, rows };
}

/** By the margins, which still differ where probabilities round to 1. Ties keep the order of the files. */
function rank(functions: readonly SourceFunction[], scores: Float64Array, model: ScanModel): RankedFunction[] {
  const failed = functions[scores.findIndex((score) => !Number.isFinite(score))];
  if (failed) throw new RunError(`The score of ${failed.name} in ${failed.file} is not finite. Try --precision fp32.`);
  const probabilities = model.calibration ? calibratedProbabilities(scores, model.calibration) : scores.map(sigmoid);
  return [...functions.keys()]
    .sort((a, b) => scores[b] - scores[a])
    .map((row, place) => {
      const { text, ...found } = functions[row];
      const probability = probabilities[row];
      return { rank: place + 1, probability, flagged: probability >= model.threshold, ...found };
    });
}
