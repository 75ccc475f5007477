import type { Command, OptionValues } from "commander";
import { textTable } from "../report/render/text.js";
import { SETUP_SETTINGS, type SetupResult, setup } from "../study/setup.js";
import { RunError } from "../support/errors.js";
import { printResult } from "./print.js";
import { addSettingFlags, optionsFrom } from "./setting-flags.js";

export function addSetupCommand(program: Command): void {
  const command = program
    .command("setup")
    .description("prepare the engine, and any models and data named, ahead of time, and say what was found");
  addSettingFlags(command, SETUP_SETTINGS, { grid: true })
    .option("--check", "train a small model of each architecture on the device and compare it with the CPU")
    .option("--json", "print one JSON document")
    .action(async (flags: OptionValues) => {
      const result = await setup({ ...optionsFrom(flags), check: flags.check });
      printResult(result, flags, setupText);
      const failed = result.devices.flatMap(({ checks = [] }) => checks.filter(({ passed }) => !passed));
      if (failed.length === 0) return;
      throw new RunError(
        failed.every(({ attention }) => attention === "flash")
          ? "Flash attention disagrees with the CPU. Training will use padded attention, which is slower."
          : "A device disagrees with the CPU. Do not train in the precision that failed.",
      );
    });
}

const SOURCES = { VULNASSAY_TORCH: "from VULNASSAY_TORCH", python3: "from python3", cache: "installed by vulnassay" };

function setupText({ cache, engine, gpus, devices, models, data }: SetupResult): string {
  const cuda = engine.build ? `CUDA ${engine.build.cuda}` : engine.cuda ? "CUDA" : "no CUDA";
  return [
    `libtorch  ${engine.version} (${cuda}), ${SOURCES[engine.source]}: ${engine.root}`,
    `bridge    ${engine.bridge}`,
    `cache     ${cache}`,
    ...models.map(({ name, revision }) => `model     ${name} at ${revision?.slice(0, 12)}`),
    ...Object.entries(data ?? {}).map(([set, file]) => `data      ${set}: ${file.rows} rows of ${file.file}`),
    ...gpus.map(gpuText),
    ...devices.map(deviceText),
  ].join("\n");
}

function gpuText({ name, driver, capability }: SetupResult["gpus"][number]): string {
  return `GPU       ${name}, ${capability ? `compute capability ${(capability / 10).toFixed(1)}, ` : ""}driver ${driver}`;
}

function deviceText({ asked, info, checks }: SetupResult["devices"][number]): string {
  if (!info) return `device    ${asked}: not on this machine`;
  const noFlash = info.flashFault ? `, no flash attention (${info.flashFault})` : "";
  const flash = info.flashAttention ? ", flash attention" : noFlash;
  const line = `device    ${info.name}: trains in ${info.precision}${flash}, ${info.threads} CPU threads`;
  if (!checks) return line;
  const rows = checks.map(({ architecture, precision, attention, difference, tolerance, passed }) => [
    architecture,
    precision,
    attention,
    difference.toExponential(1),
    tolerance.toExponential(0),
    passed ? "agrees" : "FAILED",
  ]);
  const heads = ["architecture", "precision", "attention", "difference from the CPU", "allowed", "result"];
  return `${line}\n\n${textTable(heads, rows, 3)}\n`;
}
