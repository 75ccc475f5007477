import { hasValue } from "../field-values.js";
import { quoted } from "../formats/source-record.js";

const MONTHS = "january february march april may june july august september october november december".split(" ");
/** A time of day at the end of a date. The year may follow it, as git writes dates, and then a time zone. */
const TIME =
  /[T\s](\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)\s*([AP]M)?( \d{4})?\s*(?:Z|UTC|GMT)?(?:([+-]\d\d):?(\d\d)?)?(?: UTC)?$/i;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*/i;
/** A date such as `03/04/21`, whose day and month only the rest of its column can tell apart. */
const UNORDERED = /^\d\d?([-/.]) ?\d\d?\1 ?(\d\d|\d{4})(?!\d)/;
/** Where the year, the month and the day stand. */
const ORDERS = { "day first": [2, 1, 0], "month first": [2, 0, 1], "year first": [0, 1, 2] };

/** A two-digit year is 1969 at the earliest, as in POSIX. A future year gives NaN, since it is probably a day. */
function yearOf(text: string): number {
  if (!/^\d\d$/.test(text)) return /^[12]\d{3}$/.test(text) ? +text : Number.NaN;
  const year = +text + (+text < 69 ? 2000 : 1900);
  return year > new Date().getUTCFullYear() ? Number.NaN : year;
}

/** Parses a date whose parts are in `order`, in UTC unless it names a zone. Null if they make no date in that order. */
function inOrder(text: string, order: readonly number[]): string | null {
  const [time = "", hour = "0", minutes = ":00", half, lateYear = "", zone = "+00", zoneMinutes = "00"] =
    TIME.exec(text) ?? [];
  const date = text.slice(0, text.length - time.length).replace(WEEKDAY, "") + lateYear;
  const parts = date.replace(/^((?:19|20)\d\d)(\d\d)(\d\d)$/, "$1 $2 $3").match(/[^-\s/.,]+/g) ?? [];
  if (parts.length !== 3 || (half && +hour > 12)) return null;
  const [year, name, day] = order.map((place) => parts[place].toLowerCase().replace(/(?<=\d)(st|nd|rd|th)$/, ""));
  const month = /^\d\d?$/.test(name) ? +name - 1 : MONTHS.findIndex((full) => name.length > 2 && full.startsWith(name));
  const midnight = new Date(Date.UTC(yearOf(year), month, +day));
  if (midnight.getUTCMonth() !== month || day.length > 2) return null;
  const hours = String(half ? (+hour % 12) + (/p/i.test(half) ? 12 : 0) : hour).padStart(2, "0");
  return new Date(`${midnight.toJSON().slice(0, 11)}${hours}${minutes}${zone}:${zoneMinutes}`).toJSON();
}

/** Unix time in seconds or milliseconds, or a date that shows its own order by a month's name or a leading year. */
function unambiguousDate(text: string): string | null {
  if (/^\d{9,10}(\.\d+)?$/.test(text)) return new Date(Number(text) * 1000).toJSON();
  if (/^\d{12,13}$/.test(text)) return new Date(Number(text)).toJSON();
  if (/^\d{4}/.test(text)) return inOrder(text, ORDERS["year first"]);
  const [dayFirst, monthFirst] = [inOrder(text, ORDERS["day first"]), inOrder(text, ORDERS["month first"])];
  return dayFirst && monthFirst ? null : (dayFirst ?? monthFirst);
}

/** Spreadsheets count days from 30 December 1899. Only 1982 to 2036 is read, so days since 1970 are never misread. */
function fromSerial(text: string): string | null {
  if (!/^[34]\d{4}([.,]\d+)?$/.test(text)) return null;
  return new Date(Date.UTC(1899, 11, 30) + 1000 * Math.round(86_400 * Number(text.replace(",", ".")))).toJSON();
}

/** A column's dates in ISO 8601. An unreadable or ambiguous cell gives null, and `doubt` says why. */
export function datesOf(cells: readonly unknown[]): { dates: (string | null)[]; doubt?: string } {
  const texts = cells.map((cell) => String((cell instanceof Date ? cell.toJSON() : cell) ?? "").trim());
  const distinct = [...new Set(texts)].filter(hasValue);
  const read = distinct.every(fromSerial) ? fromSerial : unambiguousDate;
  const unordered = distinct.filter((text) => UNORDERED.test(text));
  const known = new Map(distinct.map((text) => [text, UNORDERED.test(text) ? null : read(text)]));
  // Spreadsheets put a two-digit year first only between dashes.
  const [first, ...others] = Object.entries(ORDERS)
    .filter(([name]) => name !== "year first" || unordered.every((text) => text.includes("-")))
    .map(([name, order]) => ({ name, dates: unordered.map((text) => inOrder(text, order)) }))
    .filter(({ dates }) => !dates.includes(null));
  const rival = others.find(({ dates }) => dates.join() !== first.dates.join());
  if (first && !rival) for (const [place, text] of unordered.entries()) known.set(text, first.dates[place]);
  const dates = texts.map((text) => known.get(text) ?? null);
  const differing = rival?.dates.findIndex((date, place) => date !== first.dates[place]) ?? -1;
  const example = unordered[differing] ?? distinct.find((text) => !known.get(text));
  if (example === undefined) return { dates };
  const readings = rival ? [first, rival].map(({ name, dates }) => `${dates[differing]?.slice(0, 10)} (${name})`) : [];
  const reason = rival ? `, since that could be ${readings.join(" or ")}` : "";
  return { dates, doubt: `dates such as ${quoted(example)} are left unknown${reason}. Write them as 2024-01-31.` };
}
