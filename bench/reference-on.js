import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { reference } from "./harness.js";

/** Runs a script of `bench/reference/` on a JSON file that holds `input`. */
export function referenceOn(script, input) {
  const folder = mkdtempSync(join(tmpdir(), "vulnassay-bench-"));
  try {
    writeFileSync(join(folder, "input.json"), JSON.stringify(input));
    return reference(script, [join(folder, "input.json")]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
