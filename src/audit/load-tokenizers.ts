import { locateModel } from "../model/locate-model.js";
import { InputError, RunError } from "../support/errors.js";
import type { OnProgress } from "../support/progress.js";
import { loadTokenizer } from "../tokenizer/tokenizer.js";
import type { AuditOptions } from "./audit-dataset.js";
import type { NamedTokenizer } from "./encodings.js";

const PAPER_ENCODERS = ["codebert", "graphcodebert", "unixcoder"];

async function loadNamed(name: string, onProgress?: OnProgress): Promise<NamedTokenizer> {
  const { folder } = await locateModel(name, { weights: false, onProgress });
  return { name, tokenizer: await loadTokenizer(folder) };
}

/**
 * The tokenizers of the named models, as options for `auditDataset`. With no names they are the paper's encoders', and
 * one that cannot be had is a skipped check instead of an error.
 */
export async function loadTokenizers(
  models?: readonly string[],
  onProgress?: OnProgress,
): Promise<Pick<AuditOptions, "tokenizers" | "missingTokenizers">> {
  const names = [...new Set(models ?? PAPER_ENCODERS)];
  const loads = await Promise.allSettled(names.map((name) => loadNamed(name, onProgress)));
  const tokenizers = loads.flatMap((load) => (load.status === "fulfilled" ? [load.value] : []));
  const failure: unknown = loads.find((load) => load.status === "rejected")?.reason;
  if (failure === undefined) return { tokenizers };
  if (models || !(failure instanceof InputError || failure instanceof RunError)) throw failure;
  const missing = names.filter((_, i) => loads[i].status === "rejected").join(", ");
  const missingTokenizers =
    `could not get the tokenizer of ${missing}. ${failure.message} ` +
    "Or give --tokenizer a folder that holds a model's tokenizer files";
  return { tokenizers, missingTokenizers };
}
