import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { cliJson } from "../harness/cli.js";
import { recordsIn, resultsIn } from "../harness/studies.js";
import { cellsIn, copy, MODELS, near, predictCommand, readJson, stored, TRAIN } from "./stored-f611dc4.js";

describe("a network that commit f611dc4 stored", () => {
  it.each(MODELS.filter(({ isNetwork }) => isNetwork))("gives the same flags and scores: $run", async ({ run }) => {
    const cwd = copy();
    await cliJson(predictCommand(run), { cwd });
    const { calibration, threshold } = readJson(stored(run, "model", "vulnassay.json"));
    // Another CPU rounds a logit differently, and a low temperature magnifies that.
    const rounding = Math.max(5e-5, 1e-7 / calibration.temperature);
    const [now, then] = [cellsIn(cwd, "p"), cellsIn(stored("predicted", `${run}.txt`))];
    expect(now).toHaveLength(then.length);
    for (let at = 0; at < then.length; at += 3) {
      const [id, flag, score] = now.slice(at);
      const isOnThreshold = Math.abs(then[at + 2] - threshold) < rounding;
      expect([id, flag]).toEqual([then[at], isOnThreshold ? Number(score >= threshold) : then[at + 1]]);
      expect(Math.abs(score - then[at + 2])).toBeLessThan(rounding);
    }
  });

  // Unlike a study, `train` starts the engine before it looks for a finished run.
  it.each(["adapters", "nim"])("is not trained again by its own command: %s", async (name) => {
    const [cwd, out] = [copy(), join("trained", name)];
    const { id, finishedAt } = readJson(stored(out, "run.json"));
    expect(await cliJson([...TRAIN[name], "--out", out], { cwd })).toMatchObject({ id, finishedAt });
    expect(recordsIn(join(cwd, out))).toEqual(recordsIn(stored(out)));
    expect(resultsIn(join(cwd, out))).toEqual(resultsIn(stored(out)));
  });

  it("resumes where it was killed, and ends as the run that was not", async () => {
    const cwd = copy();
    const { id } = await cliJson([...TRAIN.adapters, "--out", "interrupted"], { cwd });
    expect(id).toBe(readJson(stored("trained", "adapters", "run.json")).id);
    expect(readFileSync(join(cwd, "interrupted", "log.txt"), "utf8")).toMatch(/resuming after step 5 of 12/);
    const { losses } = readJson(stored("trained", "adapters", "losses.json"));
    expect(readJson(cwd, "interrupted", "losses.json").losses).toEqual(near(losses, 4));
  });
});
