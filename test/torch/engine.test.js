import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { cli, cliJson } from "../harness/cli.js";
import { scratch } from "../harness/files.js";

/** A folder laid out like libtorch, with empty libraries. */
function fakeTorch(minor, cuda = false) {
  const root = scratch();
  const suffix = process.platform === "darwin" ? "dylib" : "so";
  const header = Object.entries({ MAJOR: 2, MINOR: minor, PATCH: 0 }).map(
    ([part, n]) => `#define TORCH_VERSION_${part} ${n}\n`,
  );
  const files = { "include/torch/headeronly/version.h": header.join(""), [`lib/libtorch_cpu.${suffix}`]: "" };
  if (cuda) files[`lib/libtorch_cuda.${suffix}`] = "";
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

/** Runs `setup` with an empty cache and only these shell scripts on PATH. `calls` has each call's words. */
async function setupWith(programs, { env, flags = [] } = {}) {
  const bin = scratch();
  const log = join(bin, "calls.txt");
  for (const [name, body] of Object.entries(programs)) {
    writeFileSync(join(bin, name), `#!/bin/sh\necho ${name} "$@" >> "${log}"\n${body}\n`, { mode: 0o755 });
  }
  const variables = { PATH: bin, VULNASSAY_CACHE: scratch(), VULNASSAY_TORCH: "", CXX: "", ...env };
  const result = await cli(["setup", ...flags], { env: variables });
  return { ...result, calls: existsSync(log) ? readFileSync(log, "utf8") : "" };
}

describe("choosing libtorch", () => {
  const failing = "echo broken >&2; exit 1";

  it("takes VULNASSAY_TORCH before python3's, and python3's before installing", async () => {
    const [named, ofPython] = [fakeTorch(11), fakeTorch(12)];
    const programs = { "g++": failing, python3: `echo "${ofPython}"`, micromamba: failing };
    expect((await setupWith(programs, { env: { VULNASSAY_TORCH: named } })).calls).toContain(`-I${named}/include`);
    const { calls, code, stderr } = await setupWith(programs);
    expect(calls).toContain(`-I${ofPython}/include`);
    expect(calls).not.toContain("micromamba");
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/g\+\+ failed:\nbroken\n.*C\+\+20/) });
  });

  it("installs its own past a torch that is too old, giving the size first", async () => {
    const { calls, stderr } = await setupWith(
      { "g++": "", python3: `echo "${fakeTorch(9)}"`, mamba: failing },
      { flags: ["--device", "cpu"] },
    );
    expect(stderr).toMatch(/version 2\.9\.0[\s\S]*MB to download[\s\S]*mamba failed/);
    expect(calls).toMatch(/mamba create .* -c conda-forge libtorch=2\.13\.0=cpu/);
  });

  it("installs a CUDA build for a GPU that is asked for, on a machine without one", async () => {
    const programs = { "g++": "", python3: `echo "${fakeTorch(12)}"`, conda: failing };
    const { calls, stderr } = await setupWith(programs, { flags: ["--device", "cuda"] });
    expect(stderr).toContain("GB to download");
    expect(calls).toContain("libtorch=2.13.0=cuda");
  });

  it.each([
    ["is missing", () => scratch(), []],
    ["2.10 or later", () => fakeTorch(9), []],
    ["no CUDA support", () => fakeTorch(13), ["--device", "cuda"]],
  ])("refuses a VULNASSAY_TORCH for the cause: %s", async (cause, folder, flags) => {
    const result = await setupWith({}, { env: { VULNASSAY_TORCH: folder() }, flags });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });

  it("names the command that mends a missing compiler, before any download", async () => {
    const { stderr, calls } = await setupWith({ micromamba: "" });
    expect(stderr).toMatch(/apt install g\+\+|xcode-select/);
    expect(calls).toBe("");
  });

  it("names the command that mends a missing installer", async () => {
    expect((await setupWith({ "g++": "" })).stderr).toContain("apt install python3-venv");
  });
});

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
