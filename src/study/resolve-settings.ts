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
    if (error)
      throw new InputError(`${describe(name)} cannot be ${JSON.stringify(value)}: ${error.issues[0].message}.`);
    checked[name] = data;
  }
  return checked;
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
