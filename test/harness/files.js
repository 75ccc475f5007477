import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";

/** The folder of real datasets. Tests that need it use `it.skipIf(!TEST_DATA)`. */
export const TEST_DATA = process.env.VULNASSAY_TEST_DATA;

const folders = [];
afterAll(() => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A new folder that is removed after the test file. */
export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), "vulnassay-test-")));
  return folders.at(-1);
}

export function fixture(...parts) {
  return join(fileURLToPath(new URL("../fixtures", import.meta.url)), ...parts);
}

export function writeJsonl(path, records) {
  writeFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  return path;
}
