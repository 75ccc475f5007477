import type { z } from "zod";
import { InputError } from "../support/errors.js";
import { flagName } from "../support/flag-name.js";
import { PRESETS } from "./presets.js";
import { type GivenSettings, SETTING_ENTRIES, SETTINGS, type SettingName, type Settings } from "./settings.js";
import { readStudyFile } from "./study-file.js";

export interface ResolvedSettings {
  settings: Settings;
  /** Those that the caller or the file set, checked. */
  given: Partial<Settings>;
}

/** The caller's settings override the file's, which override the preset's, which override the defaults. */
export async function resolveSettings(flags: GivenSettings, file?: string): Promise<ResolvedSettings> {
  const given = {
    ...(file && check(await readStudyFile(file), (name) => `${flagName(name)} in ${file}`)),
    ...check(flags, (name) => `--${flagName(name)}`),
  };
  const defaults = Object.fromEntries(SETTING_ENTRIES.map(([name, { schema }]) => [name, schema.parse(undefined)]));
  const preset = given.preset && check(PRESETS[given.preset], flagName);
  return { settings: { ...(defaults as Settings), ...preset, ...given }, given };
}

function check(values: object, describe: (name: string) => string): Partial<Settings> {
  const checked: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(SETTINGS, name)) throw new InputError(`There is no setting "${name}".`);
    const { data, error } = SETTINGS[name as SettingName].schema.safeParse(value);
    if (error) throw new InputError(`${describe(name)} cannot be ${faultIn(value, error.issues[0])}.`);
    checked[name] = data;
  }
  return checked;
}

/** The value at fault, or the item of a list that is, and why. */
function faultIn(value: unknown, issue: z.core.$ZodIssue): string {
  const [at] = issue.path;
  const culprit = Array.isArray(value) && typeof at === "number" ? value[at] : value;
  const cause = issue.code === "invalid_value" ? `choose from ${issue.values.join(", ")}` : issue.message;
  return `${JSON.stringify(culprit)}: ${cause}`;
}

/** Settings as the flags that give them. */
export function toFlags(settings: Partial<Settings>): string[] {
  return SETTING_ENTRIES.flatMap(([name]) => {
    const value = settings[name];
    if (value === undefined) return [];
    if (typeof value === "boolean") return [`--${value ? "" : "no-"}${flagName(name)}`];
    return [`--${flagName(name)}`, String(value)];
  });
}
