import { isAbsolute } from "node:path";
import { rowTexts } from "../data/commit-context.js";
import type { DataFile, Row } from "../data/row.js";
import { textsAs } from "../languages/row-texts.js";
import {
  checkMaxLength,
  type PreparedEncoder,
  prepareEncoder,
  prepareTiny,
  specialTokens,
  TINY,
} from "../model/prepare-encoder.js";
import { InputError } from "../support/errors.js";
import { groupBy } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";
import { type TokenTable, tokenize } from "../tokenizer/tokenize.js";
import { windowSize } from "../tokenizer/windows.js";
import type { Inputs, LabelledInputs } from "../train/inputs.js";
import { type Cell, sourceOf } from "./grid.js";
import type { StudyData } from "./study-data.js";

/** All the settings that decide what an encoder is given. */
export type Way = Pick<Cell, "reading" | "text" | "prefix" | "maxLength" | "commitContext">;

/** A prepared encoder that tokenizes each file once in each form of text, for all its ways of reading. */
export class Reader {
  private readonly tables = new Map<string, Map<DataFile<Row>, Promise<TokenTable>>>();

  constructor(
    readonly encoder: PreparedEncoder,
    private readonly ways: readonly Way[],
    private readonly onProgress?: OnProgress,
  ) {
    for (const way of ways) {
      checkMaxLength(encoder, way.maxLength);
      if (this.windowSize(way) < 1) {
        throw new InputError(`--max-length ${way.maxLength} leaves no room for text after --prefix ${way.prefix}.`);
      }
    }
  }

  async inputs(file: DataFile<Row>, way: Way): Promise<Inputs> {
    const { reading, maxLength } = way;
    return { tokens: await this.table(file, way), reading, maxLength, ...specialTokens(this.encoder, way.prefix) };
  }

  async labelledInputs(file: DataFile, way: Way): Promise<LabelledInputs> {
    return { ...(await this.inputs(file, way)), labels: Uint8Array.from(file.rows, (row) => row.label) };
  }

  /** Fills the token cache for all that the runs will read. */
  async tokenizeAhead({ train, sets }: StudyData): Promise<void> {
    for (const file of [train, ...Object.values(sets)]) for (const way of this.ways) await this.table(file, way);
  }

  private table(file: DataFile<Row>, way: Way): Promise<TokenTable> {
    const form = ({ text, commitContext }: Way) => `${text} ${commitContext}`;
    const tables = this.tables.get(form(way)) ?? new Map<DataFile<Row>, Promise<TokenTable>>();
    const limit = this.ways
      .filter((other) => form(other) === form(way))
      .map((other) => (other.reading === "head" ? this.windowSize(other) : Number.POSITIVE_INFINITY))
      .reduce((a, b) => Math.max(a, b));
    const options = { limit, onProgress: this.onProgress };
    const table = tables.get(file) ?? tokenize(this.encoder.tokenizer, textsAs(file, way), options);
    this.tables.set(form(way), tables.set(file, table));
    return table;
  }

  private windowSize({ maxLength, prefix }: Way): number {
    return windowSize(maxLength, specialTokens(this.encoder, prefix).opening.length);
  }
}

/** Fetches and checks each model of a grid: a hub model at its commit in `revisions`, if it has one there. */
export async function prepareReaders(
  cells: readonly Cell[],
  train: DataFile,
  onProgress?: OnProgress,
  revisions: Record<string, string> = {},
): Promise<Map<string, Reader>> {
  const readers = new Map<string, Reader>();
  for (const [model, ways] of groupBy(cells, (cell) => cell.model)) {
    const encoder = await (model === TINY
      ? prepareTiny(rowTexts(train, ways[0].commitContext))
      : prepareEncoder(pinned(model, revisions), onProgress));
    readers.set(model, new Reader(encoder, ways, onProgress));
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
