import { isAbsolute } from "node:path";
import { rowTexts } from "../data/commit-context.js";
import type { DataFile, Row } from "../data/row.js";
import { checkMaxLength, type PreparedEncoder, prepareEncoder, prepareTiny } from "../model/prepare-encoder.js";
import { TINY } from "../model/tiny.js";
import type { OnProgress } from "../support/progress.js";
import { type TokenTable, tokenize } from "../text/tokenize.js";
import type { LabelledInputs } from "../train/fine-tune.js";
import type { Inputs } from "../train/inputs.js";
import { type Cell, sourceOf } from "./grid.js";

/** A prepared encoder that tokenizes each file once, for all its runs at lengths up to `longest`. */
export class Reader {
  private readonly tables = new Map<DataFile<Row>, Promise<TokenTable>>();

  constructor(
    readonly encoder: PreparedEncoder,
    private readonly reading: { longest: number; commitContext: boolean },
    private readonly onProgress?: OnProgress,
  ) {
    checkMaxLength(encoder, reading.longest);
  }

  async inputs(file: DataFile<Row>, maxLength = this.reading.longest): Promise<Inputs> {
    const { tokenizer } = this.encoder;
    const { longest, commitContext } = this.reading;
    const table =
      this.tables.get(file) ??
      tokenize(tokenizer, rowTexts(file, commitContext), { limit: longest - 2, onProgress: this.onProgress });
    this.tables.set(file, table);
    return { tokens: await table, maxLength, clsId: tokenizer.clsId, sepId: tokenizer.sepId };
  }

  async labelledInputs(file: DataFile, maxLength: number): Promise<LabelledInputs> {
    return { ...(await this.inputs(file, maxLength)), labels: Uint8Array.from(file.rows, (row) => row.label) };
  }
}

/** Fetches and checks each model of a grid: a hub model at its commit in `revisions`, if it has one there. */
export async function prepareReaders(
  cells: readonly Cell[],
  train: DataFile,
  onProgress?: OnProgress,
  revisions: Record<string, string> = {},
): Promise<Map<string, Reader>> {
  const longest = cells.reduce((length, cell) => Math.max(length, cell.maxLength), 0);
  const readers = new Map<string, Reader>();
  for (const { model, commitContext } of cells) {
    if (readers.has(model)) continue;
    const encoder = await (model === TINY
      ? prepareTiny(rowTexts(train, commitContext))
      : prepareEncoder(pinned(model, revisions), onProgress));
    readers.set(model, new Reader(encoder, { longest, commitContext }, onProgress));
  }
  return readers;
}

function pinned(model: string, revisions: Record<string, string>): string {
  const source = sourceOf(model);
  return Object.hasOwn(revisions, source) ? `${source.split("@")[0]}@${revisions[source]}` : model;
}

/** The commit that each hub model was read at. */
export function hubRevisions(readers: ReadonlyMap<string, Reader>): Record<string, string> {
  const onHub = [...readers].filter(([model]) => !isAbsolute(sourceOf(model)));
  return Object.fromEntries(
    onHub.flatMap(([model, { encoder }]) => (encoder.revision ? [[sourceOf(model), encoder.revision]] : [])),
  );
}
