import { expect, it, onTestFinished } from "vitest";
import { checkFlags, describeRuns, KINDS, roleOf } from "../../src/detectors/kinds.js";
import { runSettingsSchema } from "../../src/records/run-settings.js";

const settings = { kind: "grep", model: "grep", words: ["gets"] };

it("needs only a row of the table for a new kind's settings, flags and description", () => {
  KINDS.grep = {
    role: "detector",
    checkFlags({ note }, models) {
      if (note && !models.includes("grep")) throw new Error("no grep");
    },
    describe: ([{ settings }]) => `We searched for ${settings.words}.`,
  };
  onTestFinished(() => delete KINDS.grep);
  const stored = runSettingsSchema.parse(settings);
  expect(describeRuns([{ settings: stored }])).toEqual(["We searched for gets."]);
  expect(() => checkFlags({ note: "x" }, ["tiny"])).toThrow("no grep");
});

it("refuses a run of a kind that it lacks, and a fine-tuning without its settings", () => {
  expect(() => roleOf(settings)).toThrow(/kind "grep".*Update vulnassay/);
  expect(runSettingsSchema.safeParse({ kind: "encoder", model: "tiny" }).success).toBe(false);
});
