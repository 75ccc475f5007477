import { join } from "node:path";
import { KIND_WORDS, type PredictionOptions, type Predictions } from "../data/predictions/options.js";
import { readRows } from "../data/read-file.js";
import { readPredictions } from "../data/read-predictions.js";
import type { DataFile, Row } from "../data/row.js";
import { writeRows } from "../data/write-rows.js";
import { fillFolder } from "../datasets/fill-folder.js";
import { folderEntries } from "../support/claim.js";
import { InputError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import type { Answers } from "./answers.js";
import type { Version } from "./rewrite-rows.js";

type Saved = { name: string; texts: ReadonlyMap<number, string> };

const ORIGINAL: Saved = { name: "original", texts: new Map() };

/** Fills a new or empty folder with `original.jsonl` and a file for each version, each with every row in the data's order. */
export function writeVersions(out: string, { rows }: DataFile<Row>, versions: readonly Version[]): Promise<void> {
  return fillFolder(out, async (folder) => {
    for (const { name, texts } of [ORIGINAL, ...versions]) {
      const rewritten = rows.map((row) => ({ ...row, func: texts.get(row.position) ?? row.func }));
      await writeRows(join(folder, `${name}.jsonl`), rewritten);
    }
  });
}

function predictionsPath(folder: string, name: string): string {
  const found = folderEntries(folder).filter((entry) => entry.startsWith(`${name}.predictions.`));
  if (found.length === 1) return join(folder, found[0]);
  if (found.length > 1) throw new InputError(`${folder} holds both ${found[0]} and ${found[1]}. Keep one of them.`);
  throw new InputError(
    `${folder} has no predictions for ${name}.jsonl. Save them beside it as ${name}.predictions.csv, or with another ` +
      `extension${name === ORIGINAL.name ? "" : ", or name only the other rewrites with --rewrites"}.`,
  );
}

/** Reads the predictions that were saved beside the files of `writeVersions`, which must hold these very versions. */
export async function readAnswers(
  folder: string,
  data: DataFile<Row>,
  versions: readonly Version[],
  { format, onProgress }: { format?: PredictionOptions; onProgress?: OnProgress },
): Promise<Answers> {
  if ((format?.invalid ?? "omit") !== "omit") {
    throw new InputError("probe leaves unanswered rows out and counts them. Leave out --invalid.");
  }
  const read = async ({ name, texts }: Saved) => {
    const [path, source] = [predictionsPath(folder, name), join(folder, `${name}.jsonl`)];
    const { rows, sha256 } = await readRows(source);
    const textOf = (position: number) => texts.get(position) ?? data.rows[position].func;
    if (rows.length !== data.rows.length || rows.some(({ func, position }) => func !== textOf(position))) {
      throw new InputError(
        `${source} is not what this command would write. Give the --data, --seed and any --sample that wrote it.`,
      );
    }
    const file = { ...data, path: source, sha256, rows } as DataFile;
    const predictions = await readPredictions(path, file, { ...format, invalid: "omit" });
    for (const note of predictions.notes) onProgress?.({ type: "note", message: `${path}: ${note}` });
    return { path, ...predictions };
  };
  const original = await read(ORIGINAL);
  const scores = [...original.scores];
  const flags = original.flags && [...original.flags];
  const places: Answers["places"] = [];
  for (const version of versions) {
    const own = version.texts.size > 0 ? await read(version) : original;
    if (formOf(own) !== formOf(original)) {
      throw new InputError(
        `${own.path} holds ${formOf(own)}, and ${original.path} ${formOf(original)}. ` +
          "Save all in one form, and say with --scores what the values are.",
      );
    }
    const positions = [...version.texts.keys()];
    for (const position of positions) flags?.push(own.flags?.[position] ?? 0);
    places.push(new Map(positions.map((position) => [position, scores.push(own.scores[position]) - 1])));
  }
  const predictions = {
    kind: original.kind,
    scores: Float64Array.from(scores),
    flags: flags && Uint8Array.from(flags),
  };
  return { predictions, places };
}

function formOf({ kind, flags }: Predictions): string {
  return `${KIND_WORDS[kind]}${flags && kind !== "hard" ? " with flags" : ""}`;
}
