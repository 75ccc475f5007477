import { existsSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { z } from "zod";
import { isSampleName } from "../data/sample/sample-dataset.js";
import { PAPER_STRATEGIES } from "../records/run-settings.js";
import { type ScoringOptions, studyScoringSchema } from "../records/scores.js";
import { editDistance } from "../support/edit-distance.js";
import { InputError } from "../support/errors.js";
import { flagName } from "../support/text.js";
import { readYaml } from "../support/yaml.js";
import { causeOf } from "./setting.js";
import { type GivenSettings, SETTING_ENTRIES, SETTINGS, type SettingName, type Settings } from "./settings.js";

export interface ResolvedSettings {
  settings: Settings;
  /** The settings that the caller or the file gave, after checking. */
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
  return `${JSON.stringify(culprit)}: ${causeOf(issue)}`;
}

const PRESETS: Record<NonNullable<Settings["preset"]>, GivenSettings> = {
  paper: {
    model: ["codebert", "graphcodebert", "unixcoder"],
    strategy: PAPER_STRATEGIES,
    lr: [1e-5, 2e-5, 3e-5],
    maxLength: [128, 256, 512],
    batchSize: [8, 16],
    epochs: 5,
    seed: [1, 2, 3],
    paired: true,
    thresholdRule: "f1",
    thresholds: "grid",
    calibration: "temperature",
  },
  primevul: {
    model: "codebert",
    strategy: "baseline",
    lr: 2e-5,
    maxLength: 512,
    batchSize: 64,
    epochs: 10,
    warmupSteps: 1000,
    keepEpoch: "best-f1",
  },
  modern: {
    model: ["unixcoder", "modernbert", "codet5"],
    strategy: "undersample",
    lr: [2e-5, 5e-5],
    epochs: 3,
  },
};

const bare = (key: string) => key.toLowerCase().replace(/[-_ ]/g, "");
const NAME_OF_KEY = new Map(
  SETTING_ENTRIES.flatMap(([name, { alias = name }]) => [name, alias].map((key) => [bare(key), name])),
);

/** Reads a study's YAML file, unchecked but for its keys. Paths in it are relative to the file. */
async function readStudyFile(path: string): Promise<Partial<Record<SettingName, unknown>>> {
  if (existsSync(path) && statSync(path).isDirectory()) {
    throw new InputError(`${path} is a folder, not a study file. Data goes in --data, and a study's folder in --out.`);
  }
  const document = await readYaml(path);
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
  const isName =
    name === "model" || name === "prompt" || (name === "data" && (value === "primevul" || isSampleName(value)));
  if (isName) return existsSync(beside) && beside !== value ? beside : value;
  return ["data", "out", "extraTest", "rules", "fixedPairs"].includes(name) ? beside : value;
}

/** The scoring options. Those that a folder `recorded` stay, unless a flag, a file or a preset gives others. */
export function scoringOf({ settings, given }: ResolvedSettings, recorded?: ScoringOptions): ScoringOptions {
  return studyScoringSchema.parse({ ...recorded, ...(settings.preset && PRESETS[settings.preset]), ...given });
}
