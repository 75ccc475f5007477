import { existsSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { parse } from "yaml";
import { editDistance } from "../audit/edit-distance.js";
import { isSampleName } from "../data/sample/sample-dataset.js";
import { InputError, messageOf } from "../support/errors.js";
import { flagName } from "../support/flag-name.js";
import { SETTING_ENTRIES, type SettingName } from "./settings.js";

const bare = (key: string) => key.toLowerCase().replace(/[-_ ]/g, "");
const NAME_OF_KEY = new Map(SETTING_ENTRIES.map(([name]) => [bare(name), name]));

/** Reads a study's YAML file, unchecked but for its keys. Paths in it are relative to the file. */
export async function readStudyFile(path: string): Promise<Partial<Record<SettingName, unknown>>> {
  if (existsSync(path) && statSync(path).isDirectory()) {
    throw new InputError(`${path} is a folder, not a study file. Data goes in --data, and a study's folder in --out.`);
  }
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
    if (!name) throw new InputError(`${path} has an unknown setting, "${key}". ${adviceOn(key)}`);
    if (name in settings) throw new InputError(`${path} sets ${flagName(name)} twice.`);
    settings[name] = Array.isArray(value)
      ? value.map((item) => anchored(name, item, path))
      : anchored(name, value, path);
  }
  return settings;
}

function adviceOn(unknownKey: string): string {
  const edits = (name: string) => editDistance(bare(name), bare(unknownKey));
  const nearest = [...NAME_OF_KEY.values()].reduce((a, b) => (edits(b) < edits(a) ? b : a));
  return edits(nearest) <= 2
    ? `Did you mean "${flagName(nearest)}"?`
    : 'The settings are the flags that "vulnassay study --help" lists.';
}

function anchored(name: SettingName, value: unknown, file: string): unknown {
  if (typeof value !== "string" || isAbsolute(value)) return value;
  const beside = join(dirname(file), value);
  const isName = name === "model" || (name === "data" && (value === "primevul" || isSampleName(value)));
  if (isName) return existsSync(beside) && beside !== value ? beside : value;
  return name === "data" || name === "out" || name === "extraTest" ? beside : value;
}
