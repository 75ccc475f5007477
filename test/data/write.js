import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { InputError } from "../../src/support/errors.js";
import { scratch } from "../harness/files.js";

export function jsonl(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

/** A new folder that holds `files`, a map from name to contents. */
export function folderOf(files) {
  const folder = scratch();
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
  return folder;
}

export function fileOf(name, contents) {
  return join(folderOf({ [name]: contents }), name);
}

export async function expectRefusal(promise, message) {
  const error = await promise.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
}
