import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { parse } from "yaml";
import { InputError, messageOf } from "../support/errors.js";
import { flagName } from "../support/flag-name.js";
import { SETTING_ENTRIES, type SettingName } from "./settings.js";

const bare = (key: string) => key.toLowerCase().replace(/[-_ ]/g, "");
const NAME_OF_KEY = new Map(SETTING_ENTRIES.map(([name]) => [bare(name), name]));

/** Reads a study's YAML file, unchecked but for its keys. Paths in it are relative to the file. */
export async function readStudyFile(path: string): Promise<Partial<Record<SettingName, unknown>>> {
  let document: unknown;
  try {
    document = parse(await readFile(path, "utf8"));
  } catch (error) {
    throw new InputError(`Cannot read the study file ${path}: ${messageOf(error)}`);
  }
  if (document === null || typeof document !== "object" || Array.isArray(document)) {
    throw new InputError(
      `${path} is not a study file, which holds settings such as "model: codebert". Data goes in --data.`,
    );
  }
  const settings: Partial<Record<SettingName, unknown>> = {};
  for (const [key, value] of Object.entries(document)) {
    const name = NAME_OF_KEY.get(bare(key));
    if (!name) {
      const known = SETTING_ENTRIES.map(([known]) => flagName(known)).join(", ");
      throw new InputError(`${path} has an unknown setting, "${key}". The settings are: ${known}.`);
    }
    if (name in settings) throw new InputError(`${path} sets ${flagName(name)} twice.`);
    settings[name] = Array.isArray(value)
      ? value.map((item) => anchored(name, item, path))
      : anchored(name, value, path);
  }
  return settings;
}

function anchored(name: SettingName, value: unknown, file: string): unknown {
  if (typeof value !== "string" || isAbsolute(value)) return value;
  const beside = join(dirname(file), value);
  const isName = name === "model" || (name === "data" && ["primevul", "sample"].includes(value));
  if (isName) return existsSync(beside) && beside !== value ? beside : value;
  return name === "data" || name === "out" || name === "extraTest" ? beside : value;
}
