import { expect, it } from "vitest";
import { trueLines } from "../../src/data/changed-lines.js";
import { inputsOf } from "../../src/data/input.js";
import { halvesOf, partnersOf } from "../../src/data/partners.js";

const rows = [
  { pair: 7, label: 1, func: "a;\nbad;", message: null },
  { pair: 3, label: 0, func: "good;\nb;", message: "first" },
  { pair: null, label: 0, func: "c;", message: "own" },
  { pair: 7, label: 0, func: "a;\ngood;", message: "only" },
  { pair: 3, label: 1, func: "bad;\nb;", message: "second" },
  { pair: 9, label: 1, func: "d;", message: null },
];

it("finds the other half of a pair wherever it lies", () => {
  expect(partnersOf(rows.map(({ pair }) => pair))).toEqual([3, 4, null, 0, 1, null]);
  expect(halvesOf(rows).flat()).toEqual([0, 3, 1, 4]);
});

it("takes true lines from the fix that a row names", () => {
  expect(trueLines({ rows, paired: true }).map((found) => found?.lines ?? [])).toEqual([[2], [], [], [], [1], []]);
});

it("gives both halves the pair's first message, and only under commit context", () => {
  expect(inputsOf({ rows }, { commitContext: true }).map(({ message }) => message)).toEqual([
    "only",
    "first",
    "own",
    "only",
    "first",
    null,
  ]);
  expect(inputsOf({ rows })).toEqual(rows.map(({ func }) => ({ func })));
});
