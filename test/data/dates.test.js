import fc from "fast-check";
import { expect, it } from "vitest";
import { datesOf } from "../../src/data/rows/dates.js";

const iso = (utc) => new Date(`${utc}Z`).toJSON();

it.each([
  ["2024-01-31T00:00", ["2024-01-31", "2024/1/31", "2024.01.31", 20240131, "31/01/2024", "1/31/24", "31. 1. 2024"]],
  ["2024-02-01T00:00", ["1 Feb 2024", "01-Feb-24", "February 1st, 2024", "Thursday, 1 February 2024", 45323]],
  ["2024-01-31T00:05", ["1/31/2024 12:05 AM", "31.01.2024 0:05", "2024-01-31 00:05:00 UTC", "45322,00347222"]],
  ["2024-01-31T15:05", ["Jan 31, 2024, 3:05 pm", "2024-01-31T20:35:00+05:30", "2024-01-31 07:05:00-08"]],
  ["2024-01-31T23:30", ["Thu Feb 1 00:30:00 2024 +0100", "Wed, 31 Jan 2024 23:30:00 GMT"]],
  ["2020-01-02T03:04:05", [1577934245, "1577934245.0", 1577934245000n, new Date(1577934245000)]],
  ["2020-01-02T03:04:05.123", ["2020-01-02T03:04:05.123456Z"]],
  ["1999-09-09T00:00", ["9/9/99", "Sept. 9, 1999"]],
])("reads every spelling of %s", (utc, cells) => {
  for (const cell of cells) expect(datesOf([cell]), String(cell)).toEqual({ dates: [iso(utc)] });
});

it("takes the order of day and month from the whole column, and passes over empty cells", () => {
  const [february, january] = [iso("2024-02-01T00:00"), iso("2024-01-02T00:00")];
  expect(datesOf(["01/02/2024", "31/01/2024"]).dates[0]).toBe(february);
  expect(datesOf(["01/02/2024", "01/31/2024"]).dates[0]).toBe(january);
  expect(datesOf([null, undefined, "", "NaT", "2024-02-01"])).toEqual({ dates: [null, null, null, null, february] });
});

it.each([
  [["01/01/2024", "01/02/2024"], /"01\/02\/2024".*2024-02-01 \(day first\) or 2024-01-02 \(month first\)/],
  [["24-01-15"], /2015-01-24 \(day first\) or 2024-01-15 \(year first\)/],
  [["31/01/2024", "01/31/2024", "01/02/2024"], /"31\/01\/2024" are left unknown/],
  [["2024-02-30", "2024-13-01", "2024-01-31 25:00", "2024-01-31 12:00 CET", "Jan 2024", "soon"], /"2024-02-30"/],
  [[45323, 2019, 19753], /"45323"/],
])("leaves %j unknown, and says why", (cells, doubt) => {
  expect(datesOf(cells)).toEqual({ dates: cells.map(() => null), doubt: expect.stringMatching(doubt) });
});

it("reads what Intl writes, or else says that it is in doubt", () => {
  const styles = ["en-US", "en-GB"].flatMap((locale) => ["short", "medium", "full"].map((style) => [locale, style]));
  const formats = [...styles, ["de-DE", "short"], ["sv-SE", "short"], ["ja-JP", "short"]].map(
    ([locale, dateStyle]) => new Intl.DateTimeFormat(locale, { dateStyle, timeZone: "UTC" }),
  );
  const days = fc.integer({ min: 0, max: 20_000 }).map((day) => new Date(day * 86_400_000));
  const property = fc.property(fc.constantFrom(...formats), fc.array(days), (format, column) => {
    const { dates, doubt } = datesOf(column.map((date) => format.format(date)));
    const isSettled = !doubt || column.some((date) => date.getUTCDate() > 12);
    expect(dates).toEqual(column.map((date) => (isSettled ? date.toJSON() : null)));
  });
  fc.assert(property, { seed: 1 });
});
