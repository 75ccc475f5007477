import { describe, expect, it } from "vitest";
import { cli, cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";

describe("the real engine", () => {
  it("agrees with itself in each precision and kind of attention", async () => {
    const { devices } = await cliJson(["setup", "--device", "cpu", "--check"]);
    expect(devices[0].checks.map(({ attention }) => attention)).toContain("padded");
    expect(devices[0].checks.filter(({ passed }) => !passed)).toEqual([]);
  });

  it.skipIf(process.platform === "darwin")("never falls back to the CPU from a device that was asked for", async () => {
    const result = await cli(["train", "--device", "mps", "--out", scratch()]);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("mps is not available") });
  });
});
