import { type Command, Option, type OptionValues } from "commander";
import { z } from "zod";
import { type JudgingOptions, judgingSchema } from "../evaluate/options.js";
import { flagName } from "../support/text.js";
import { showProgress } from "./print.js";
import { addPredictionFlags, addReadFlags, commaList, predictionOptionsFrom, readOptionsFrom } from "./read-flags.js";

function optionOf(key: string, field: z.ZodType): Option {
  const { type, description, default: fallback, enum: choices } = z.toJSONSchema(field);
  const option = (value: string) => new Option(`--${flagName(key)} <${value}>`, description).default(fallback);
  if (choices) return option("name").choices(choices.map(String));
  if (type === "string") return option("file").makeOptionMandatory(!field.safeParse(undefined).success);
  if (type === "array") return option("names").argParser(commaList);
  return option("number").argParser((text) => (text.trim() === "" ? Number.NaN : Number(text)));
}

/** Adds the flags that `evaluate` and `compare` share. */
export function addJudgingFlags(command: Command): Command {
  for (const [key, field] of Object.entries(judgingSchema.shape)) command.addOption(optionOf(key, field));
  return addPredictionFlags(addReadFlags(command.option("--json", "print one JSON document")));
}

/** The library checks each value, and ignores the other flags. */
export function judgingOptionsFrom(flags: OptionValues): JudgingOptions {
  const reading = { read: readOptionsFrom(flags), format: predictionOptionsFrom(flags), onProgress: showProgress };
  return { ...flags, data: flags.data, ...reading };
}
