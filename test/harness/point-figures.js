import { expect } from "vitest";

const JUDGEMENTS = ["intervals", "interval", "p", "adjustedP", "aboveZero", "verdict", "warnings"];

/** A pattern for what a stored result measured, to rounding. A release may judge the same figures better. */
export function measuredIn(result) {
  return JSON.parse(JSON.stringify(result), (key, value) => {
    if (JUDGEMENTS.includes(key)) return undefined;
    return typeof value === "number" ? expect.closeTo(value, 12) : value;
  });
}
