import { createHash } from "node:crypto";
import { trueLines } from "../../data/changed-lines.js";
import { type InputRows, inputsOf, withContext } from "../../data/input.js";
import { halvesOf } from "../../data/partners.js";
import type { DataFile } from "../../data/row.js";
import { textsAs } from "../../languages/row-texts.js";
import { maxInputLength } from "../../model/architectures/architectures.js";
import { type PreparedEncoder, specialTokens } from "../../model/prepare-encoder.js";
import type { EncoderSettings } from "../../records/run-settings.js";
import { InputError } from "../../support/errors.js";
import { remembered } from "../../support/group-by.js";
import type { OnProgress } from "../../support/progress.js";
import { type TokenTable, tokenize } from "../../tokenizer/tokenize.js";
import { windowSize } from "../../tokenizer/windows.js";
import type { Inputs, LabelledInputs } from "../../train/inputs.js";
import { tokenLines } from "./token-lines.js";

/** All the settings that decide what an encoder is given. */
export type InputSettings = Pick<
  EncoderSettings,
  "reading" | "text" | "prefix" | "maxLength" | "commitContext" | "context"
>;

/** Under the objective `lines`, the inputs also say which line each token lies on. */
type Request = InputSettings & Partial<Pick<EncoderSettings, "objective">>;

/** A prepared encoder that tokenizes each file once in each form of text, for all the inputs that its runs take. */
export class InputBuilder {
  private readonly tables = new Map<string, Promise<TokenTable>>();
  private readonly lines = new Map<TokenTable, Promise<Int32Array>>();

  constructor(
    readonly encoder: PreparedEncoder,
    private readonly settings: readonly InputSettings[],
    private readonly onProgress?: OnProgress,
  ) {
    const limit = maxInputLength(encoder.config);
    for (const input of settings) {
      if (input.maxLength > limit) {
        throw new InputError(
          `--max-length ${input.maxLength} is past the positions of ${encoder.name}, which reads at most ${limit} tokens.`,
        );
      }
      if (this.windowSize(input) < 1) {
        throw new InputError(`--max-length ${input.maxLength} leaves no room for text after --prefix ${input.prefix}.`);
      }
    }
  }

  /** The encoder with the last layers that an objective trains, whichever its checkpoint has. */
  encoderFor({ objective }: Pick<EncoderSettings, "objective">): PreparedEncoder {
    return { ...this.encoder, config: { ...this.encoder.config, scoresLines: objective === "lines" } };
  }

  async inputs(file: InputRows, input: Request): Promise<Inputs> {
    const { reading, maxLength } = input;
    const tokens = await this.table(file, input);
    const inputs = { tokens, reading, maxLength, ...specialTokens(this.encoder, input.prefix) };
    if (input.objective !== "lines") return inputs;
    const find = () => tokenLines(this.encoder.tokenizer, file, input, tokens, this.onProgress);
    return { ...inputs, lines: await remembered(this.lines, tokens, find) };
  }

  async labelledInputs(file: DataFile, input: Request): Promise<LabelledInputs> {
    return { ...(await this.inputs(file, input)), labels: Uint8Array.from(file.rows, (row) => row.label) };
  }

  /** For an objective that trains on pairs, the rows are reordered so that each pair's halves are adjacent. */
  async trainingInputs(train: DataFile, input: Request): Promise<LabelledInputs> {
    const takesPairs = (input.objective ?? "pointwise") !== "pointwise";
    const inTurn = (halves: readonly number[]) => halves.map((row) => train.rows[row]);
    const file = takesPairs ? { ...train, rows: halvesOf(train.rows).flatMap(inTurn) } : train;
    const inputs = await this.labelledInputs(file, input);
    return inputs.lines ? { ...inputs, truth: trueLines(file).map((found) => found?.lines ?? []) } : inputs;
  }

  /** Fills the token cache for all that the runs will read. */
  async tokenizeAhead(files: readonly DataFile[]): Promise<void> {
    for (const file of files)
      for (const input of this.settings) await this.table(withContext(file, input.context), input);
  }

  private table(file: InputRows, input: InputSettings): Promise<TokenTable> {
    const form = ({ text, commitContext, context }: InputSettings) => `${text} ${commitContext} ${context}`;
    // Each run gets a new copy of a set's inputs, so tables are keyed by content.
    const hash = createHash("sha256").update(form(input));
    for (const [row, { func, ...rest }] of inputsOf(file, { commitContext: input.commitContext }).entries()) {
      hash.update(JSON.stringify([func.length, rest, input.context && file.rows[row].context])).update(func);
    }
    const key = hash.digest("hex");
    // One token more than a head holds, which shows whether a row is cut.
    const limit = this.settings
      .filter((other) => form(other) === form(input))
      .map((other) => (other.reading === "head" ? this.windowSize(other) + 1 : Number.POSITIVE_INFINITY))
      .reduce((a, b) => Math.max(a, b));
    const options = { limit, onProgress: this.onProgress };
    return remembered(this.tables, key, () => tokenize(this.encoder.tokenizer, textsAs(file, input), options));
  }

  private windowSize({ maxLength, prefix }: InputSettings): number {
    return windowSize(maxLength, specialTokens(this.encoder, prefix));
  }
}
