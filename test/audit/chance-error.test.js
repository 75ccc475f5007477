import { expect, it } from "vitest";
import { chanceError } from "../../src/audit/shortcuts/measure-shortcuts.js";

it("gives pairs the spread of ROC-AUC over every way to swap their labels", () => {
  const scores = [1, 2, 2, 5, 7, 7, 3, 9];
  const areas = Array.from({ length: 16 }, (_, swaps) => {
    const side = (half) => [0, 1, 2, 3].map((pair) => scores[2 * pair + (((swaps >> pair) & 1) ^ half)]);
    const wins = side(0).flatMap((a) => side(1).map((b) => (a === b ? 0.5 : Number(a > b))));
    return wins.reduce((sum, win) => sum + win) / 16;
  });
  const spread = Math.sqrt(areas.reduce((sum, area) => sum + (area - 0.5) ** 2, 0) / 16);
  const rows = scores.map((_, row) => ({ label: row % 2, pair: row >> 1 }));
  expect(chanceError(rows, scores)).toBeCloseTo(spread, 12);
});
