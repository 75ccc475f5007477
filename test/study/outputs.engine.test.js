import { spawnSync } from "node:child_process";
import { closeSync, cpSync, existsSync, openSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CLI, cli, startCli } from "../harness/cli.js";
import { fixture, scratch } from "../harness/files.js";
import { faultEnv } from "../harness/studies.js";
import { toyData } from "../harness/toy-data.js";

const data = toyData();
const stored = (...path) => fixture("dbeb9d1", ...path);
const study = ["study", "--data", data, "--model", "tokens", "--out"];
const predict = ["predict", "--model", stored("trained"), "--data", join(data, "test.jsonl"), "--out"];

it("finishes a study whose stdout and stderr are closed", async () => {
  const out = scratch();
  const { child, finished } = startCli([...study, out]);
  child.stdout.destroy();
  child.stderr.destroy();
  expect((await finished).code).toBe(0);
  expect(existsSync(join(out, "report.html"))).toBe(true);
});

it.skipIf(!existsSync("/dev/full"))("fails in one line when stdout is a full disk", () => {
  const full = openSync("/dev/full", "w");
  const options = { stdio: ["ignore", full, "pipe"], encoding: "utf8" };
  const { status, stderr } = spawnSync(process.execPath, [CLI, "study", "--dry-run"], options);
  closeSync(full);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^error: The disk is full: could not write the standard output\..*\n$/);
});

describe.each([
  ["disk-full", "The disk is full"],
  ["read-only", "read-only file system"],
])("on the fault %s", (action, cause) => {
  it.each([
    ["study", study],
    ["train", ["train", ...study.slice(1)]],
    ["predict", predict],
    ["clean", ["clean", data, "--out"]],
    ["audit", ["audit", data, "--no-tokenizer", "--html"]],
  ])("%s names the user's path and no partial file", async (_, command) => {
    const out = join(scratch(), "mine");
    const env = faultEnv({ file: /mine(?!\/progress)/, action });
    const { code, stderr } = await cli([...command, out], { env });
    expect(code).toBe(1);
    expect(stderr).toContain(cause);
    expect(stderr).toContain(`ould not write ${out}`);
    expect(stderr).not.toMatch(/\.partial|\.claim|^\s+at /m);
  });
});

describe("predict --overwrite", () => {
  it.each([
    ["a dataset", readFileSync(join(data, "train.jsonl"), "utf8")],
    ["a table of labels", "1\t0\tint f() {}\n"],
  ])("leaves %s alone", async (_, text) => {
    const out = join(scratch(), "kept.txt");
    writeFileSync(out, text);
    const refusal = { code: 2, stderr: expect.stringContaining("does not hold predictions") };
    expect(await cli([...predict, out, "--overwrite"])).toMatchObject(refusal);
    expect(readFileSync(out, "utf8")).toBe(text);
  });

  it("replaces earlier predictions only when asked, and never a link to them", async () => {
    const [out, link] = [join(scratch(), "out.txt"), join(scratch(), "link")];
    cpSync(stored("predicted", "tiny.txt"), out);
    symlinkSync(out, link);
    expect(await cli([...predict, out])).toMatchObject({ code: 2, stderr: expect.stringContaining("--overwrite") });
    expect((await cli([...predict, link, "--overwrite"])).code).toBe(2);
    expect((await cli([...predict, out, "--overwrite"])).code).toBe(0);
    expect(readFileSync(out, "utf8").trimEnd().split("\n")).toHaveLength(40);
  });
});
