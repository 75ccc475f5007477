import { readdirSync, readFileSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, it, vi } from "vitest";
import { hashOfRows } from "../../src/data/hash-rows.js";
import { cached } from "../../src/support/cache.js";
import { scratch } from "../harness/files.js";

const LARGE = 1e9;
const VALUE = { token: "a_secret_name", weights: Float64Array.of(0.1, -0, Number.NaN) };

let make;
beforeEach(() => {
  vi.stubEnv("VULNASSAY_CACHE", scratch());
  make = vi.fn(async () => VALUE);
});
const folder = () => join(process.env.VULNASSAY_CACHE, "fitted");
const entries = () => readdirSync(folder()).map((name) => join(folder(), name));

it("makes a value once for each key, and leaves no text of it readable", async () => {
  for (const key of ["a", "a", "b", "a"]) expect(await cached({ key }, LARGE, make)).toEqual(VALUE);
  expect(make).toHaveBeenCalledTimes(2);
  for (const path of entries()) expect(readFileSync(path).includes("secret")).toBe(false);
});

it("keeps nothing of small work", async () => {
  await cached("key", 1000, make);
  expect(readdirSync(process.env.VULNASSAY_CACHE)).toEqual([]);
});

it.each([
  ["is empty", () => ""],
  ["is cut off", (bytes) => bytes.subarray(0, -1)],
  ["has one bit flipped", (bytes) => bytes.map((byte, at) => byte ^ Number(at === bytes.length - 20))],
])("makes an entry again that %s, and repairs it", async (_, damage) => {
  await cached("key", LARGE, make);
  const [path] = entries();
  writeFileSync(path, damage(readFileSync(path)));
  for (const _ of [1, 2]) expect(await cached("key", LARGE, make)).toEqual(VALUE);
  expect(make).toHaveBeenCalledTimes(2);
});

it("does not take one key's entry for another's", async () => {
  await cached("a", LARGE, async () => "of a");
  const [first] = entries();
  await cached("b", LARGE, async () => "of b");
  for (const path of entries()) writeFileSync(path, readFileSync(first));
  expect(await cached("b", LARGE, async () => "of b")).toBe("of b");
});

it("does not use what another version of Node made", async () => {
  await cached("key", LARGE, make);
  vi.resetModules();
  const { cached: elsewhere } = await import("../../src/support/cache.js");
  const version = vi.spyOn(process, "version", "get").mockReturnValue("v1.0.0");
  await elsewhere("key", LARGE, make);
  version.mockRestore();
  expect(make).toHaveBeenCalledTimes(2);
});

it("works where the cache cannot be written", async () => {
  writeFileSync(folder(), "");
  expect(await cached("key", LARGE, make)).toEqual(VALUE);
});

it("leaves one whole entry when several write it at once", async () => {
  await Promise.all([1, 2, 3, 4].map(() => cached("key", LARGE, make)));
  expect(entries()).toHaveLength(1);
  expect(await cached("key", LARGE, async () => null)).toEqual(VALUE);
});

it("removes the entries that were used longest ago, past 512 MiB", async () => {
  await cached("old", LARGE, make);
  const [old] = entries();
  truncateSync(old, 512 * 2 ** 20);
  utimesSync(old, 1, 1);
  await cached("new", LARGE, make);
  expect(entries()).toHaveLength(1);
  expect(entries()).not.toContain(old);
});

it("tells rows apart by their code, its borders, their labels, languages and order", () => {
  const rows = (...funcs) => funcs.map((func) => ({ func, label: 0 }));
  const sets = [
    rows("a", "bc"),
    rows("ab", "c"),
    rows("bc", "a"),
    rows("\ud800"),
    rows("\ud801"),
    rows("a"),
    [{ func: "a", label: 1 }],
    [{ func: "a", label: 0, language: "go" }],
  ];
  expect(new Set(sets.map(hashOfRows)).size).toBe(sets.length);
});
