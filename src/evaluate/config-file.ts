import { dirname, isAbsolute, join } from "node:path";
import { z } from "zod";
import { predictionOptionsSchema } from "../data/predictions/options.js";
import { readingSchema, word, words } from "../data/read-options.js";
import { causeOf } from "../settings/setting.js";
import { READER_SETTINGS } from "../settings/training-free-settings.js";
import { InputError } from "../support/errors.js";
import { recordOf } from "../support/group-by.js";
import { readYaml } from "../support/yaml.js";
import { judgingSchema } from "./load-data.js";

/** The options of `evaluate` and `evaluateSets` as a file in `folder` holds them. Its paths start from that folder. */
function configSchema(folder: string) {
  const anchored = (path: string) => (isAbsolute(path) ? path : join(folder, path));
  const [path, paths] = [z.string().transform(anchored), words.transform((all) => all.map(anchored))];
  const read = readingSchema.extend({ paired: z.boolean().optional() }).strict();
  const data = z.preprocess(
    (given) => (typeof given === "string" ? { file: given } : given),
    read.extend({ file: path }),
  );
  const detectors = z.array(
    z.strictObject({
      name: word,
      predictions: paths,
      validPredictions: paths.optional(),
      format: predictionOptionsSchema.omit({ invalid: true }).optional(),
    }),
  );
  const sets = z.array(z.strictObject({ name: word, data: data.optional(), detectors })).min(1);
  const inputs = {
    data,
    validData: data,
    trainData: data,
    without: path,
    labelNoise: path,
    read,
    format: predictionOptionsSchema,
  };
  // An LLM's settings are checked with their flags.
  const reader = { readWith: z.string(), ...recordOf(READER_SETTINGS, () => z.custom<never>()) };
  return judgingSchema
    .extend({ ...inputs, ...reader, detectors, sets })
    .partial()
    .strict();
}

export type Config = z.output<ReturnType<typeof configSchema>>;

/** Reads the library's options from a YAML or JSON file. */
export async function readConfig(path: string): Promise<Config> {
  const { data, error } = configSchema(dirname(path)).safeParse(await readYaml(path));
  if (data?.sets && (data.detectors || data.data)) {
    throw new InputError(`${path} has "sets", so give each set its own "data" and "detectors".`);
  }
  if (data) return data;
  const faults = error.issues.map(
    (issue) => `${path}${issue.path.length > 0 ? `, at ${issue.path.join(".")}` : ""}: ${causeOf(issue)}`,
  );
  throw new InputError(
    `${faults.join("\n")}\nThe keys are the library's options, which docs/reference/evaluate.md lists.`,
  );
}
