import type { Predicted } from "../detectors/detector.js";
import { resolveSettings } from "../settings/resolve-settings.js";
import type { GivenSettings } from "../settings/settings.js";
import { READER_SETTINGS } from "../settings/training-free-settings.js";
import { InputError } from "../support/errors.js";
import { recordOf } from "../support/group-by.js";
import type { OnProgress } from "../support/progress.js";
import { flagName } from "../support/text.js";

export interface ReaderOptions extends Pick<GivenSettings, (typeof READER_SETTINGS)[number]> {
  /** `llm:NAME`, which reads the answers that the rule leaves unread. It needs `endpoint`. */
  readWith?: string;
}

export type ReadRest = (predicted: Predicted) => Promise<Predicted>;

/** Makes the function that has an LLM read unread answers, or null without `readWith`. All runs share its budget. */
export async function answerReaderOf(options: ReaderOptions & { onProgress?: OnProgress }): Promise<ReadRest | null> {
  const { readWith: model, onProgress } = options;
  const stray = READER_SETTINGS.find((name) => options[name] !== undefined);
  if (model === undefined && stray) throw new InputError(`--${flagName(stray)} is for --read-with llm:NAME.`);
  if (model === undefined) return null;
  const { settings } = await resolveSettings(recordOf(READER_SETTINGS, (name) => options[name]) as GivenSettings);
  const { readWith } = await import("../detectors/llm/read-with.js");
  return (predicted) => readWith(predicted, model, { settings, onProgress });
}
