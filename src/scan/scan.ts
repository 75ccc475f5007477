import type { SavedModel } from "../detectors/detector.js";
import { type Detector, fileOfCode } from "../detectors/detector.js";
import { loadModel, scoreFile } from "../detectors/load-model.js";
import { c } from "../languages/c/c.js";
import type { FoundFunction } from "../languages/language.js";
import { parseSource } from "../languages/languages.js";
import type { Remedies } from "../records/run-settings.js";
import { variantName } from "../records/run-settings.js";
import type { RankedFunction, Scan, ScanModel, UnparsedFile } from "../records/scan.js";
import { FORMAT_VERSION } from "../records/stored-json.js";
import { modelSummary } from "../report/views/scan.js";
import type { GivenSettings } from "../settings/settings.js";
import { InputError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import type { OnProgress } from "../support/progress.js";
import { Changes } from "./changes.js";
import type { SourceTree } from "./source-tree.js";
import { listSources, readSource } from "./source-tree.js";

export const SCAN_SETTINGS = ["precision", "device", "threads", "microBatchTokens"] as const;
/** How many functions are listed when neither `threshold` nor `top` is given. */
export const DEFAULT_TOP = 50;

export interface ScanOptions extends Pick<GivenSettings, (typeof SCAN_SETTINGS)[number]> {
  /** A folder or a file. */
  path: string;
  /** A saved model, any two-class checkpoint of a supported architecture, or a program's own detector. */
  model: string | Detector;
  /** List the functions with this probability or more. With neither this nor `top`, the model's own threshold. */
  threshold?: number;
  /** List at most this many. */
  top?: number;
  /** Take only the functions that differ from those at this git revision. */
  since?: string;
  /** How an encoder reads a function. By default as it was measured, and whole if it never was. */
  reading?: Remedies["reading"];
  /** False takes the files that `.gitignore` leaves out, too. */
  ignore?: boolean;
  onProgress?: OnProgress;
}

/** Finds the C and C++ functions under a path, and ranks them by a trained detector. */
export async function scan(options: ScanOptions): Promise<Scan> {
  const { path, model: given, threshold, top, since, ignore = true, onProgress, ...flags } = options;
  checkListing(options);
  const tree = await listSources(path, ignore);
  const changes = since === undefined ? null : await Changes.since(since, tree, onProgress);
  const detector = await loadModel(given, { ...flags, onProgress }, "windows");
  const model = describeModel(typeof given === "string" ? given : given.name, detector);

  const { functions, unparsed } = await collectFunctions(tree, changes, onProgress);
  const file = fileOfCode(
    path,
    functions.map(({ text }) => text),
  );
  const scored = functions.length > 0 ? await scoreFile(detector, file) : null;
  const ranked = scored ? rank(functions, scored) : [];
  const unasked = threshold === undefined && top === undefined;
  const listing = unasked
    ? { threshold: model.threshold, top: DEFAULT_TOP }
    : { threshold: threshold ?? 0, top: top ?? null };
  const reaching = ranked.filter(({ probability, flagged }) => (unasked ? flagged : probability >= listing.threshold));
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
      cut: scored?.cut ?? 0,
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

/** All that a scan knows of how far its model can be trusted. */
function describeModel(name: string, { record, input, asTrained }: SavedModel): ScanModel {
  if (input?.commitContext) {
    throw new InputError(
      `${name} was trained with --commit-context: it reads the message of the commit that fixes a function, and source ` +
        "code has none. Scan with a model that was trained without it.",
    );
  }
  return {
    name,
    trainedAs: record && variantName(record.settings),
    calibration: record?.calibration ?? null,
    threshold: record?.threshold ?? 0.5,
    reading: input?.reading ?? null,
    measuredReading: record?.settings.reading ?? null,
    measured: (asTrained && record?.measured) || null,
  };
}

/** By the scores, which still differ where probabilities round to 1. Ties keep the order of the files. */
function rank(functions: readonly SourceFunction[], scored: Awaited<ReturnType<typeof scoreFile>>): RankedFunction[] {
  const { scores, probabilities, flags } = scored;
  return [...functions.keys()]
    .sort((a, b) => scores[b] - scores[a])
    .map((row, place) => {
      const { text, ...found } = functions[row];
      return { rank: place + 1, probability: probabilities[row], flagged: flags[row] === 1, ...found };
    });
}

interface SourceFunction extends FoundFunction {
  file: string;
  fingerprint: string;
}

interface Collected {
  functions: SourceFunction[];
  unparsed: UnparsedFile[];
}

/** The functions of a tree's files, or only the changed ones. */
export async function collectFunctions(
  tree: SourceTree,
  changes: Changes | null,
  onProgress?: OnProgress,
): Promise<Collected> {
  const byFile: SourceFunction[][] = [];
  const unparsed = [...tree.unparsed];
  const report = (done: number) =>
    onProgress?.({ type: "progress", task: "Parsing", done, total: tree.files.length, unit: "files" });
  for (const [done, { file, location }] of tree.files.entries()) {
    report(done);
    const bytes = await readSource(location);
    if (!Buffer.isBuffer(bytes)) unparsed.push({ file, ...bytes });
    else if (!changes?.isUntouched(file, bytes)) {
      const { functions, fault } = await parseSource(bytes, c);
      if (fault) unparsed.push({ file, ...fault });
      const identified = identify(file, functions);
      byFile.push(changes ? await changes.newIn(file, identified) : identified);
    }
  }
  report(tree.files.length);
  const functions = changes ? await changes.withoutMoved(byFile.flat()) : byFile.flat();
  return { functions, unparsed: unparsed.sort((a, b) => (a.file < b.file ? -1 : 1)) };
}

/** Overloads and the branches of an `#if` share a name, so they are numbered. */
function identify(file: string, functions: readonly FoundFunction[]): SourceFunction[] {
  const counts = new Map<string, number>();
  return functions.map((found) => {
    const count = (counts.get(found.name) ?? 0) + 1;
    counts.set(found.name, count);
    return { file, ...found, fingerprint: `${hashOf([file, found.name]).slice(0, 16)}:${count}` };
  });
}
