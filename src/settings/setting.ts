import { z } from "zod";
import { InputError } from "../support/errors.js";
import { mapValues } from "../support/group-by.js";
import { flagName } from "../support/text.js";

export interface Setting {
  /** Gives the type, the check and the default. */
  schema: z.ZodType;
  /** What the flag's value is called in help; a switch has none. */
  value?: string;
  help: string;
  /** A shorter name for its flag and its key in a file. */
  alias?: string;
  /** What the help gives as the default, where the schema has none. */
  defaultHelp?: string;
  /** An axis of the grid: a comma list in `study`, and one value in `train`. */
  axis?: true;
  /** A comma list that is not an axis of the grid. */
  list?: true;
  /** A flag that is given once for each value, since a value may hold commas. */
  repeated?: true;
  studyOnly?: true;
  /** What the help adds for a study. */
  studyHelp?: string;
  /** It says where or how fast a study runs, not what it computes. */
  execution?: true;
}

export const text = z.string().trim().min(1);
export const numeric = <Schema extends z.ZodType<number>>(schema: Schema) =>
  z.preprocess((value) => (typeof value === "string" && value.trim() !== "" ? Number(value) : value), schema);
export const count = (least: number) => numeric(z.int().min(least));
export const listOf = <Item>(item: z.ZodType<Item>) =>
  z.preprocess((value) => [value].flat(), z.array(item).min(1)).transform((items) => [...new Set(items)]);
/** YAML reads `90` as a number. */
export const word = z.preprocess((value) => (typeof value === "number" ? String(value) : value), text);
export const axis = { axis: true } as const;
export const studyOnly = { studyOnly: true } as const;
export const studyExecution = { ...studyOnly, execution: true } as const;

/** Some settings, each with the same `marks`. */
export function allWith<Marks extends Partial<Setting>, Table extends Record<string, Setting>>(
  marks: Marks,
  table: Table,
) {
  return mapValues(table, (setting) => ({ ...setting, ...marks })) as { [Name in keyof Table]: Table[Name] & Marks };
}

/** Checks options whose keys are also flags, and fills in their defaults. */
export function parseFlags<Checked>(schema: z.ZodType<Checked>, options: unknown): Checked {
  const { data, error } = schema.safeParse(options);
  if (!error) return data;
  const faults = error.issues.map((issue) => `--${flagName(String(issue.path[0]))}: ${causeOf(issue)}`);
  throw new InputError(faults.join("\n"));
}

/** Why a value was refused, in plainer words than zod's. */
export function causeOf(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_value") return `choose from ${issue.values.join(", ")}`;
  if (issue.code === "invalid_type" && issue.expected === "int") return "expected a whole number";
  if (issue.code === "invalid_type" && issue.expected === "number") return "expected a number in digits, with no unit";
  return issue.message
    .replace(/^(Invalid input|Too small|Too big): /, "")
    .replace(/number to be ([<>]=?)/, (_, sign) => `a number ${BOUNDS[sign]} `);
}

const BOUNDS: Record<string, string> = { "<": "below", "<=": "of at most", ">": "above", ">=": "of at least" };
