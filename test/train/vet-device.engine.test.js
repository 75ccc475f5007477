import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { prepareEngine } from "../../src/torch/engine/prepare-engine.js";
import { cli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { fakeMachine, nvidiaSmi } from "../harness/machine.js";
import { quickStudy } from "../harness/studies.js";
import { QUICK, toyData } from "../harness/toy-data.js";

const data = toyData();
const train = (...flags) => ["train", "--data", data, ...QUICK.with(3, 1), "--out", scratch(), ...flags];

it("opens a training on the CPU by naming it and the precision", async () => {
  const { stderr } = await cli(train("--device", "cpu"));
  expect(stderr).toMatch(/^Data columns read: .*\n(The \w+ split has only .*\n){2}Training on the CPU in fp32\.\n/);
});

describe.skipIf(process.platform !== "linux")("on a stand-in for a GPU", () => {
  let engine;
  beforeAll(async () => {
    engine = await prepareEngine("cpu");
  });

  /** Runs a command where the GPU's check goes as `gpu` says. The compiler hands over the real bridge. */
  async function runOn(gpu, command, { cache = scratch(), driver = "580.65.06", name = "NVIDIA A100" } = {}) {
    const compiler = `for output; do :; done; /bin/cp "${engine.bridge}" "$output"`;
    const machine = fakeMachine({ "g++": compiler, "nvidia-smi": nvidiaSmi(driver, [name, "8.0"]) }, { gpu });
    const env = { ...machine.env, VULNASSAY_TORCH: engine.torch.root, VULNASSAY_CACHE: cache };
    const result = await cli(command, { env });
    const jobs = (job) =>
      [...machine.calls().matchAll(new RegExp(`^job ${job} (\\w+)`, "gm"))].map((found) => found[1]);
    return { ...result, checks: jobs("checkDevice"), opened: jobs("open") };
  }

  it("auto trains there, says so before the audit, and checks once for all its jobs", async () => {
    const result = await runOn({}, quickStudy(data, scratch(), 1, "--jobs", 2));
    expect(result).toMatchObject({ code: 0, checks: ["flash"], opened: ["flash"] });
    const lines = result.stderr
      .split("\n")
      .filter((line) => !/^(Data columns|The \w+ split|Compiling|Checking)/.test(line));
    expect(lines[0]).toBe("Training on cuda:0 (NVIDIA A100) in bf16, up to 2 runs at once.");
    expect(result.stderr.match(/Training on/g)).toHaveLength(1);
  });

  it("uses padded attention where flash disagrees, and remembers that", async () => {
    const cache = scratch();
    for (const checks of [["flash"], []]) {
      const result = await runOn({ failing: "bf16 flash" }, train(), { cache });
      expect(result).toMatchObject({ code: 0, checks, opened: ["padded"] });
      expect(result.stderr).toMatch(/warning: Flash attention on cuda:0 disagrees with the CPU, so padded/);
    }
  });

  it("uses padded attention where flash breaks the check", async () => {
    const result = await runOn({ flashThrows: "an illegal memory access" }, train());
    expect(result).toMatchObject({ code: 0, checks: ["flash", "padded"], opened: ["padded"] });
    expect(result.stderr).toMatch(/padded attention is used.*an illegal memory access/);
  });

  it("does not train where padded disagrees too, and names a precision that agrees", async () => {
    const [out, gpu] = [join(scratch(), "out"), { failing: "16" }];
    const result = await runOn(gpu, quickStudy(data, out, 1));
    expect(result).toMatchObject({ code: 1, opened: [], stderr: expect.stringContaining("under --precision fp32") });
    expect(existsSync(out)).toBe(false);
    expect(await runOn(gpu, train("--precision", "fp32"))).toMatchObject({ code: 0, opened: ["padded"] });
  });

  it("checks again for another driver or GPU, and takes the word of setup --check", async () => {
    const [cache, gpu] = [scratch(), { failing: "." }];
    const checked = await runOn(gpu, ["setup", "--check"], { cache });
    expect(checked.code).toBe(1);
    expect(checked.stdout).toMatch(
      /GPU +NVIDIA A100, compute capability 8\.0, driver 580.*roberta +bf16 +flash .*FAILED/s,
    );
    expect(await runOn({}, train(), { cache })).toMatchObject({ code: 1, checks: [] });
    expect((await runOn(gpu, train(), { cache, driver: "590.48.01" })).checks).toHaveLength(1);
    expect((await runOn(gpu, train(), { cache, name: "NVIDIA A30" })).checks).toHaveLength(1);
  });
});
