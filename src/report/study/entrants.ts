import type { BestRow, RowCurves, SetResult, Summary, TableRow } from "../../records/summary.js";
import { beyondLengthFinding, type LengthRow } from "../beyond-length-text.js";
import { remediesUsed } from "../remedy-words.js";
import type { RowName } from "../row-table.js";

/** A row of Table 1 on one set. */
export interface Entrant {
  name: string;
  /** A model and its strategy, or what a baseline is and its name. */
  group: string;
  label: string;
  kind: "encoder" | "baseline" | "constant";
  result: SetResult;
}

export const BASELINES = "baselines";

/** A row's name without its model. A dagger marks a row that repeats another's runs. */
export function strategyLabel({ name, model, sameAs }: BestRow): string {
  return `${name.slice(model.length + 1)}${sameAs ? " †" : ""}`;
}

/** For a terminal, where a star marks a row that repeats another's runs. */
export function nameOf(row: TableRow | BestRow): RowName {
  if (!("strategy" in row)) return { label: row.name };
  return { model: row.model, label: `${strategyLabel({ ...row, sameAs: null })}${row.sameAs ? " *" : ""}` };
}

export function hasRemedies({ best }: Summary): boolean {
  return remediesUsed(best.map(({ settings }) => settings)).length > 0;
}

/** The distinct fine-tuned rows and the fitted baselines. None on a set without pairs. */
export function lengthRows({ best, baselines }: Summary, set: string): LengthRow[] {
  return [...best.filter((row) => !row.sameAs), ...baselines.filter((row) => row.runs.length > 0)].flatMap((row) => {
    const { beyondLength } = row.sets[set];
    return beyondLength ? [{ ...nameOf(row), beyondLength }] : [];
  });
}

/** Of the fine-tuned rows, or without any of the baselines. Null on a set without pairs. */
export function lengthFindingOn(summary: Summary, set: string): string | null {
  const rows = lengthRows(summary, set);
  const trained = rows.filter(({ model }) => model);
  if (trained.length > 0) return beyondLengthFinding(trained, "fine-tuned detector");
  return rows.length > 0 ? beyondLengthFinding(rows, "baseline") : null;
}

export function entrantsOf({ best, baselines }: Summary, set: string): Entrant[] {
  const entrant = ({ name, sets }: TableRow, kind: Entrant["kind"], group: string, label: string) => ({
    name,
    kind,
    group,
    label,
    result: sets[set],
  });
  return [
    ...best.map((row) => entrant(row, "encoder", row.model, strategyLabel(row))),
    ...baselines.map((row) => entrant(row, row.runs.length > 0 ? "baseline" : "constant", BASELINES, row.name)),
  ];
}

/** Without the constant answers, which have no verdict worth showing. */
export function judgedEntrants(summary: Summary, set: string): Entrant[] {
  return entrantsOf(summary, set).filter(({ kind }) => kind !== "constant");
}

/** The rows that are runs of their own, from the highest validation MCC down. Test labels choose nothing. */
export function byValidation(rows: readonly BestRow[]): BestRow[] {
  const mcc = (row: BestRow) => row.valid.mcc.mean ?? -1;
  return rows.filter((row) => !row.sameAs).sort((a, b) => mcc(b) - mcc(a));
}

/** The baseline that verdicts compare with, or without any the first in validation ROC-AUC. */
export function rivalOf({ best, baselines, runs }: Summary, set: string): TableRow | undefined {
  const named = best.map((row) => row.sets[set].verdict.baseline?.name).find(Boolean);
  const rocAuc = (row: TableRow) => runs.find(({ run }) => run === row.runs[0])?.valid?.rocAuc ?? 0;
  const fitted = baselines.filter((row) => row.runs.length > 0).sort((a, b) => rocAuc(b) - rocAuc(a));
  return fitted.find((row) => row.name === named) ?? fitted[0];
}

export function curvesOfRow({ curves }: Summary, row: TableRow | BestRow): RowCurves | undefined {
  const name = ("sameAs" in row && row.sameAs) || row.name;
  return curves.find((drawn) => drawn.name === name);
}
