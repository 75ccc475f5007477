import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { writeExample } from "../../src/index.js";
import { scratch } from "../harness/files.js";
import { PAGES } from "./pages.js";
import { runShell } from "./shell.js";

const blocks = PAGES.flatMap(({ name, text }) =>
  Array.from(text.matchAll(/^<!-- needs the engine -->\n```sh\n(.*?)^```$/gms), ([, script]) => ({ name, script })),
);

it.for(blocks)("$name trains a network with its commands", { timeout: 600_000 }, async ({ script }) => {
  const folder = scratch();
  await writeExample({ out: join(folder, "example") });
  expect((await runShell(script, folder, { hasEngine: true })).stdout).toContain("ROC-AUC");
  expect(readdirSync(folder, { recursive: true }).some((path) => path.endsWith("run.json"))).toBe(true);
});
