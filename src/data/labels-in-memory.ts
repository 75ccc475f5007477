import { InputError } from "../support/errors.js";
import type { Label } from "./row.js";

/** Checks that labels given in memory are all 0 or 1. `name` says in the error what needs them. */
export function checkedLabels(name: string, given: ArrayLike<unknown>): Label[] {
  const labels: Label[] = [];
  for (let row = 0; row < given.length; row++) {
    const label = given[row];
    if (label === 0 || label === 1) labels.push(label ? 1 : 0);
    else throw new InputError(`${name} needs rows that each have a label of 0 or 1, and row ${row + 1} has ${label}.`);
  }
  if (labels.length === 0) throw new InputError(`${name} needs rows that each have a label of 0 or 1, and has none.`);
  return labels;
}
