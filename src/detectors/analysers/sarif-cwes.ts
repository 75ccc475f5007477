import { z } from "zod";
import { cwesOf } from "../../data/field-values.js";
import type { DataFile, Row } from "../../data/row.js";
import { InputError } from "../../support/errors.js";
import { groupKnown } from "../../support/group-by.js";
import type { Analysis } from "./findings.js";

const taxon = z.object({ id: z.coerce.string(), toolComponent: z.object({ name: z.string().optional() }).optional() });

/** Where a SARIF rule or result names its CWEs. An odd form there must not keep the log from being read. */
export const cweFields = {
  properties: z.record(z.string(), z.unknown()).catch({}),
  taxa: z.array(taxon).catch([]),
  relationships: z.array(z.object({ target: taxon, kinds: z.array(z.string()).default([]) })).catch([]),
};

/** From tags (CodeQL, Semgrep, Cppcheck), a property such as `cwe` (Snyk), relationships (Flawfinder, SpotBugs) or taxa. */
export function cwesIn({ properties, taxa, relationships }: z.output<z.ZodObject<typeof cweFields>>): string[] {
  const related = relationships.filter(({ kinds }) => !kinds.includes("disjoint")).map(({ target }) => target);
  const ids = [...taxa, ...related].map(({ id, toolComponent }) => `${toolComponent?.name}-${id}`);
  const stated = Object.keys(properties).filter((key) => /^cwe/i.test(key));
  // A bare number is a CWE only under a key that says so.
  const labelled = `${ids} ${properties.tags}`.replace(/cwe: ?/gi, "cwe-");
  return [labelled, ...stated.map((key) => String(properties[key]))].flatMap(cwesOf);
}

/** Each row's CWEs. The halves of a pair share theirs, since datasets often give the fixed half none. */
function rowCwes(rows: readonly Row[]): (readonly string[])[] {
  const pairs = groupKnown(rows, ({ pair }) => pair);
  return rows.map((row) => (pairs.get(row.pair) ?? [row]).flatMap(({ cwe }) => cwe));
}

/** The positions of the rows that `--match-cwe` cannot judge. */
export function rowsWithoutCwe({ path, rows }: DataFile<Row>): number[] {
  const without = rowCwes(rows).flatMap((cwes, row) => (cwes.length === 0 ? row : []));
  if (without.length < rows.length) return without;
  throw new InputError(`--match-cwe needs the CWEs of ${path}. Name their column with --cwe-column.`);
}

/** Each row's analysis, with only the findings that have one of its CWEs. */
export function ofOwnCwe(analyses: readonly Analysis[], rows: readonly Row[], log: string): Analysis[] {
  const all = analyses.flatMap(({ findings }) => findings);
  if (all.length > 0 && !all.some(({ cwes }) => cwes?.length)) {
    throw new InputError(`No finding in ${log} has a CWE, so none could match. Leave out --match-cwe.`);
  }
  return rowCwes(rows).map((own, row) => ({
    ...analyses[row],
    findings: analyses[row].findings.filter(({ cwes }) => cwes?.some((cwe) => own.includes(cwe))),
  }));
}
