import { type Command, Option } from "commander";
import { z } from "zod";
import { flagName } from "../support/text.js";
import { commaList, numberFlag } from "./read-flags.js";

function optionOf(key: string, field: z.ZodType): Option {
  const { type, description, default: fallback, enum: choices } = z.toJSONSchema(field);
  // The default is shown in the help but not set, since it would override a config file.
  const help = fallback === undefined ? description : `${description} (default: ${fallback})`;
  const option = (value: string) => new Option(`--${flagName(key)} <${value}>`, help);
  if (type === "boolean") return new Option(`--${flagName(key)}`, description);
  if (choices) return option("name").choices(choices.map(String));
  if (type === "string") return option(key === "cutoff" ? "date" : "file");
  return type === "array" ? option("names").argParser(commaList) : option("number").argParser(numberFlag);
}

/** Adds a flag for each key of a schema. */
export function addSchemaFlags(command: Command, schema: z.ZodObject): Command {
  for (const [key, field] of Object.entries(schema.shape)) command.addOption(optionOf(key, field));
  return command;
}
