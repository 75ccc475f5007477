import { existsSync } from "node:fs";
import { join } from "node:path";
import { defaultInputLength, readEncoderConfig } from "../../model/architectures/architectures.js";
import { locateModel } from "../../model/locate-model.js";
import { TINY } from "../../model/prepare-encoder.js";
import { InputError, RunError } from "../../support/errors.js";
import type { OnProgress } from "../../support/progress.js";
import { pinnedModel, sourceOf } from "./grid.js";

/** The `--max-length` of a model when none is given. */
export interface DefaultLength {
  maxLength: number;
  /** The folder of the model's config and tokenizer, where the length was read from them. */
  folder?: string;
  /** Why the config could not be had. `maxLength` then only lets the runs be counted, and none of them may start. */
  fault?: Error;
}

const PAPER_LENGTH = 512;
const PAPER_ENCODER = /^microsoft\/(codebert|graphcodebert|unixcoder)-base(@|$)/;

/** A model's default length. It downloads no weights, and nothing at all for `tiny` and the paper's encoders. */
export async function defaultLength(
  model: string,
  revisions: Record<string, string>,
  onProgress?: OnProgress,
): Promise<DefaultLength> {
  if (model === TINY || PAPER_ENCODER.test(sourceOf(model))) return { maxLength: PAPER_LENGTH };
  let folder: string;
  try {
    ({ folder } = await locateModel(pinnedModel(model, revisions), { weights: false, onProgress }));
    if (!existsSync(join(folder, "config.json"))) {
      throw new InputError(
        `${model} has no config.json. Training needs a whole model as save_pretrained writes it, not adapters.`,
      );
    }
  } catch (fault) {
    if (fault instanceof InputError || fault instanceof RunError) return { maxLength: PAPER_LENGTH, fault };
    throw fault;
  }
  return { maxLength: defaultInputLength(await readEncoderConfig(folder)), folder };
}

/** The default length of a model that is about to be used. */
export async function requireDefaultLength(model: string): Promise<number> {
  const { maxLength, fault } = await defaultLength(model, {});
  if (fault) throw fault;
  return maxLength;
}
