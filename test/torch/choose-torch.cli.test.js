import { execFile } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { cli } from "../harness/cli.js";
import { scratch } from "../harness/files.js";
import { fakeCondaTorch, fakeMachine, fakeWheel, nvidiaSmi, python } from "../harness/machine.js";

const failing = "echo broken >&2; exit 1";
const CONDA = { "g++": failing, micromamba: `echo "solver sees CUDA $CONDA_OVERRIDE_CUDA"; exit 1` };
const PIP = { "g++": failing, python3: python("3.12.3") };
const [V100, A100, B200] = [
  ["Tesla V100-SXM2-32GB", "7.0"],
  ["NVIDIA A100-SXM4-80GB", "8.0"],
  ["NVIDIA B200", "10.0"],
];

const PREPARE = `
import { prepareEngine } from "${new URL("../../dist/torch/engine/prepare-engine.js", import.meta.url)}";
await prepareEngine("auto", ({ message }) => console.error(message)).catch(({ name, message }) => {
  console.error(message);
  process.exitCode = name === "InputError" ? 2 : 1;
});`;

/** Prepares the engine for `auto`, which is far quicker than starting the whole command line. */
function prepare({ env }) {
  const args = ["--input-type=module", "-e", PREPARE];
  return new Promise((resolve) => {
    execFile(process.execPath, args, { env }, (error, _, stderr) => resolve({ code: error?.code ?? 0, stderr }));
  });
}

/** Runs `prepare`, or a command, on a machine with only these programs. The compiler's flags show the choice. */
async function runWith(programs, { env, command, cached = {}, ...hardware } = {}) {
  const machine = fakeMachine(programs, hardware);
  for (const [variant, torch] of Object.entries(cached)) {
    const prefix = join(machine.env.VULNASSAY_CACHE, "engine", `torch-2.13.0-${variant}`);
    cpSync(torch, prefix, { recursive: true });
    writeFileSync(join(prefix, "installed.txt"), "");
  }
  const options = { env: { ...machine.env, ...env }, cwd: scratch() };
  const result = await (command ? cli(command, options) : prepare(options));
  const calls = machine.calls();
  return { ...result, calls, installed: /(?:lib)?torch==?2\.13\.0\S*/.exec(calls)?.[0] ?? null };
}

describe("choosing libtorch", () => {
  it("takes VULNASSAY_TORCH before python3's, and python3's before installing", async () => {
    const [named, ofPython] = [fakeWheel(11), fakeWheel(12)];
    const programs = { ...CONDA, python3: python("3.12.3", ofPython) };
    expect((await runWith(programs, { env: { VULNASSAY_TORCH: named } })).calls).toContain(`-I${named}/include`);
    const { calls, code, stderr } = await runWith(programs);
    expect(calls).toContain(`-I${ofPython}/include`);
    expect(calls).not.toContain("micromamba");
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/g\+\+ failed:\nbroken\n.*C\+\+20/) });
  });

  it("finds conda-forge's PyTorch, whose headers are in its prefix", async () => {
    const { prefix, inPython } = fakeCondaTorch();
    const { calls, installed } = await runWith({ ...CONDA, python3: python("3.12.3", inPython) });
    expect(calls).toContain(`-I${prefix}/include `);
    expect(installed).toBeNull();
  });

  it("installs its own past a torch that is too old, giving the size first", async () => {
    const { calls, stderr } = await runWith({ "g++": "", python3: python("3.12.3", fakeWheel(9)), mamba: failing });
    expect(stderr).toMatch(/version 2\.9\.0[\s\S]*MB to download[\s\S]*mamba failed/);
    expect(calls).toMatch(/mamba create .* -c conda-forge libtorch=2\.13\.0=cpu/);
  });

  it.each([
    ["is missing", () => scratch(), []],
    ["2.10 or later", () => fakeWheel(9), []],
    ["no CUDA support", () => fakeWheel(13), ["--device", "cuda"]],
  ])("refuses a VULNASSAY_TORCH for the cause: %s", async (cause, folder, flags) => {
    const result = await runWith({}, { env: { VULNASSAY_TORCH: folder() }, command: ["setup", ...flags] });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });

  it("names the command that mends a missing compiler, before any download", async () => {
    const { stderr, calls } = await runWith({ micromamba: "" });
    expect(stderr).toMatch(/apt install g\+\+|xcode-select/);
    expect(calls).toBe("");
  });

  it("names the command that mends a missing installer", async () => {
    expect((await runWith({ "g++": "" })).stderr).toContain("apt install python3-venv");
  });

  it("blames an old Python and not the network, and takes a newer one beside it", async () => {
    const old = { "g++": "", python3: python("3.9.18") };
    const { stderr, calls } = await runWith(old);
    expect(stderr).toMatch(/Python 3\.10 to .* python3 is 3\.9\./);
    expect(stderr + calls).not.toMatch(/network|download|venv/);
    expect((await runWith({ ...old, "python3.11": python("3.11.9") })).calls).toContain("python3.11 -m venv");
  });
});

describe.skipIf(process.platform !== "linux")("the CUDA build", () => {
  const WHEELS = { 13: "torch==2.13.0", 12.6: "torch==2.13.0+cu126", 12.9: "torch==2.13.0+cu129" };

  // From `PYTORCH_RELEASES_CODE_CC` in torch 2.13.0, `TORCH_CUDA_ARCH_LIST` in conda-forge's recipe for it, and
  // NVIDIA's least drivers: 525 for CUDA 12 and 580 for CUDA 13. PyPI's own wheel is the one for CUDA 13.0.
  it.each([
    ["Tesla M60", "5.2", "535.216.03", "cuda129", 12.6],
    ["Tesla P100-PCIE-16GB", "6.0", "580.65.06", "cuda129", 12.6],
    ["NVIDIA GeForce GTX 1080 Ti", "6.1", "550.127.05", "cuda129", 12.6],
    [...V100, "580.65.06", "cuda129", 12.6],
    ["Tesla T4", "7.5", "580.65.06", "cuda130", 13],
    [...A100, "525.60.13", "cuda129", 12.6],
    ["NVIDIA GeForce RTX 4090", "8.9", "590.48.01", "cuda130", 13],
    ["NVIDIA H100 80GB HBM3", "9.0", "575.57.08", "cuda129", 12.6],
    [...B200, "580.65.06", "cuda130", 13],
    ["NVIDIA GeForce RTX 5090", "12.0", "570.133.07", "cuda129", 12.9],
  ])("for a %s (%s) with driver %s is %s, or the wheel for %s", async (name, capability, driver, conda, wheel) => {
    const gpu = { "nvidia-smi": nvidiaSmi(driver, [name, capability]) };
    const [byConda, byPip] = await Promise.all([runWith({ ...CONDA, ...gpu }), runWith({ ...PIP, ...gpu })]);
    expect(byConda.installed).toBe(`libtorch=2.13.0=${conda}_mkl*`);
    expect(byPip.installed).toBe(WHEELS[wheel]);
    const index = /download\.pytorch\.org\/whl\/(\w+)/.exec(byPip.calls)?.[1];
    expect(index).toBe(WHEELS[wheel].split("+")[1]);
    expect(byPip.calls).not.toContain("--no-deps");
  });

  it("follows the builds for Arm", async () => {
    const on = (programs, gpu) =>
      runWith({ ...programs, "nvidia-smi": nvidiaSmi("580.65.06", gpu) }, { arch: "arm64" });
    expect((await on(CONDA, ["NVIDIA GH200 480GB", "9.0"])).installed).toBe("libtorch=2.13.0=cuda130_*");
    expect((await on(PIP, ["NVIDIA T4G", "7.5"])).stderr).toMatch(/no CUDA 12\.6 kernels for the NVIDIA T4G/);
  });

  it.each([
    ["a driver that is too old", nvidiaSmi("515.105.01", A100), /driver 525 or later .* has 515\.105\.01\. Update/],
    ["one too old to tell the GPU", nvidiaSmi("470.256.02", V100), /driver 525 or later .* has 470\.256\.02\. Update/],
    ["a GPU that is too old", nvidiaSmi("470.256.02", ["Tesla K80", "3.7"]), /Tesla K80 cannot be used/],
    ["a GPU without kernels", nvidiaSmi("580.65.06", ["Orin", "8.7"]), /no CUDA 12\.9 kernels for the Orin/],
    ["a broken driver", "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18", /mismatch/],
  ])("is not downloaded for %s, and auto stops", async (_, script, cause) => {
    const result = await runWith({ ...CONDA, "nvidia-smi": script }, { files: ["/dev/nvidiactl"] });
    expect(result).toMatchObject({ code: 2, installed: null, stderr: expect.stringMatching(cause) });
    expect(result.stderr).toContain("--device cpu");
  });

  it("serves all of a machine's GPUs, or else its newest", async () => {
    const on = (...gpus) => runWith({ ...PIP, "nvidia-smi": nvidiaSmi("580.65.06", ...gpus) });
    expect((await on(A100, V100)).installed).toBe(WHEELS[12.6]);
    expect((await on(V100, B200)).installed).toBe(WHEELS[13]);
  });

  it("is the widest on a login node, where the solver is told of a driver", async () => {
    const command = ["setup", "--device", "cuda"];
    const byConda = await runWith(CONDA, { command, cached: { cuda: fakeCondaTorch("cuda130").prefix } });
    expect(byConda.installed).toBe("libtorch=2.13.0=cuda129_mkl*");
    expect(byConda.stderr).toMatch(/GB to download[\s\S]*solver sees CUDA 12\.9/);
    expect((await runWith(PIP, { command })).installed).toBe(WHEELS[12.6]);
  });

  it("is the widest for Slurm, whatever GPU the login node has, unless VULNASSAY_CUDA names one", async () => {
    const programs = { ...PIP, scontrol: "", "nvidia-smi": nvidiaSmi("580.65.06", A100) };
    const command = ["study", "--runner", "slurm", "--slurm-gpus", 1];
    const submit = (VULNASSAY_CUDA) => runWith(programs, { command, env: { VULNASSAY_CUDA } });
    expect((await submit("")).installed).toBe(WHEELS[12.6]);
    expect((await submit("13.0")).installed).toBe(WHEELS[13]);
    expect((await submit("11.8")).stderr).toContain("one of 12.6, 12.9, 13.0");
  });

  it("says what the nodes need for the torch of python3", async () => {
    const programs = { ...PIP, python3: python("3.12.3", fakeWheel(13, "cu130")) };
    const { stderr } = await runWith(programs, { command: ["setup", "--device", "cuda"] });
    expect(stderr).toContain("need NVIDIA driver 580 or later and compute capability 7.5 or later");
  });

  it("is not downloaded to train on a machine without a GPU", async () => {
    const result = await runWith(CONDA, { command: ["train", "--device", "cuda"] });
    expect(result).toMatchObject({ code: 2, installed: null, stderr: expect.stringContaining("no NVIDIA GPU") });
  });
});

describe.skipIf(process.platform !== "linux")("auto", () => {
  const withV100 = { ...CONDA, "nvidia-smi": nvidiaSmi("580.65.06", V100) };
  const [CPU, WIDEST, NEWEST] = ["cpu", "cuda129", "cuda130"].map((kind) => `libtorch=2.13.0=${kind}_mkl*`);

  it.each([
    ["has no CUDA", () => fakeWheel(13), /no CUDA support, which this machine's Tesla V100/],
    ["is a wheel without the GPU's kernels", () => fakeWheel(13, "cu130"), /no CUDA 13\.0 kernels for the Tesla V100/],
    ["is conda-forge's without them", () => fakeCondaTorch("cuda130").inPython, /no CUDA 13\.0 kernels/],
  ])("passes over a torch in python3 that %s", async (_, torch, cause) => {
    const result = await runWith({ ...withV100, python3: python("3.12.3", torch()) });
    expect(result).toMatchObject({ installed: WIDEST, stderr: expect.stringMatching(cause) });
  });

  it("takes a torch in python3 that fits, and a CPU's under --device cpu", async () => {
    const [fitting, plain] = [fakeWheel(12, "cu126"), fakeWheel(13)];
    expect((await runWith({ ...withV100, python3: python("3.12.3", fitting) })).calls).toContain(`-I${fitting}/`);
    const onCpu = await runWith(
      { ...withV100, python3: python("3.12.3", plain) },
      { command: ["setup", "--device", "cpu"] },
    );
    expect(onCpu.calls).toContain(`-I${plain}/`);
  });

  it("takes from the cache only a build that fits", async () => {
    const cached = { cpu: fakeCondaTorch().prefix, cuda: fakeCondaTorch("cuda130").prefix };
    expect((await runWith(withV100, { cached })).installed).toBe(WIDEST);
    const { calls } = await runWith({ ...CONDA, "nvidia-smi": nvidiaSmi("580.65.06", A100) }, { cached });
    expect(calls).toMatch(/-I\S*torch-2\.13\.0-cuda\/include/);
  });

  it("stops at a VULNASSAY_TORCH that would leave the GPU idle", async () => {
    const result = await runWith(withV100, { env: { VULNASSAY_TORCH: fakeWheel(13) } });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/no CUDA support.*--device cpu/) });
  });

  const WSL = ["/dev/dxg", "/usr/lib/wsl/lib/libcuda.so.1"];
  const rtx = nvidiaSmi("581.29", ["NVIDIA GeForce RTX 3060", "8.6"]);
  it.each([
    ["WSL2, whose nvidia-smi is off PATH", { "/usr/lib/wsl/lib/nvidia-smi": rtx }, { files: WSL }, NEWEST],
    ["WSL2, whose nvidia-smi crashes", { "nvidia-smi": "kill -SEGV $$" }, { files: WSL }, WIDEST],
    ["WSL2 with another maker's graphics", {}, { files: ["/dev/dxg"] }, CPU],
    ["a container without nvidia-smi", {}, { files: ["/dev/nvidiactl"] }, WIDEST],
    ["a job given no GPU", { "nvidia-smi": "echo No devices were found; exit 6" }, { files: ["/dev/nvidiactl"] }, CPU],
    ["a machine whose GPUs are hidden", { "nvidia-smi": rtx }, { env: { CUDA_VISIBLE_DEVICES: "" } }, CPU],
  ])("installs the right build on %s", async (_, programs, options, build) => {
    expect((await runWith({ ...CONDA, ...programs }, options)).installed).toBe(build);
  });

  it("warns of an nvidia-smi that finds no driver", async () => {
    const said = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.";
    const result = await runWith({ ...CONDA, "nvidia-smi": `echo "${said}"; exit 9` });
    expect(result).toMatchObject({ installed: CPU, stderr: expect.stringContaining(said) });
  });
});
