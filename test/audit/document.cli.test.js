import { join } from "node:path";
import { expect, it } from "vitest";
import { cli } from "../harness/cli.js";
import { scratch, TEST_DATA } from "../harness/files.js";

it.skipIf(!TEST_DATA)("an audit takes at most 30 lines for PrimeVul's pairs", async () => {
  const env = { COLUMNS: "80", HF_HUB_OFFLINE: "1", HF_HOME: scratch(), HF_HUB_CACHE: "" };
  const { stdout, stderr } = await cli(["audit", join(TEST_DATA, "primevul-pairs")], { env });
  expect((stdout + stderr).trimEnd().split("\n").length).toBeLessThanOrEqual(30);
  expect(stdout).toMatch(/^On the dataset primevul-pairs, a good score does not by itself show/);
});
