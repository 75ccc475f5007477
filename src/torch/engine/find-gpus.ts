import { existsSync } from "node:fs";
import { firstOnPath, outputOf } from "./programs.js";

export interface Gpu {
  uuid: string;
  name: string;
  /** Such as `580.65.06`. */
  driver: string;
  /** Ten times its compute capability, as in `sm_86`. Null where the driver does not tell. */
  capability: number | null;
}

/** This machine's NVIDIA GPUs, and the state of their driver. */
export interface GpuSurvey {
  /** Whether there is a GPU for this process. Without a working `nvidia-smi` there may be one, and no `gpus`. */
  present: boolean;
  gpus: Gpu[];
  /** What `nvidia-smi` said when it reported a fault of the driver. */
  fault: string | null;
}

export const NO_GPUS: GpuSurvey = { present: false, gpus: [], fault: null };

/** Where WSL2 mounts the Windows driver's files. It is not on the PATH of ssh or sudo. */
const WSL_DRIVER = "/usr/lib/wsl/lib";
const TIMEOUT_MS = 60_000;

/** Asks the driver which GPUs there are, without loading CUDA. */
export async function findGpus(): Promise<GpuSurvey> {
  if (/^(-1|NoDevFiles|)$/.test(process.env.CUDA_VISIBLE_DEVICES ?? "all")) return NO_GPUS;
  // WSL2 has /dev/dxg for any maker's graphics.
  const present = existsSync("/dev/nvidiactl") || (existsSync("/dev/dxg") && existsSync(`${WSL_DRIVER}/libcuda.so.1`));
  const program = firstOnPath("nvidia-smi") ?? [`${WSL_DRIVER}/nvidia-smi`].find(existsSync);
  if (!program) return { ...NO_GPUS, present };
  try {
    // Drivers as old as 470 refuse the whole query over its last field.
    const fields = "uuid,name,driver_version";
    const gpus = await query(program, `${fields},compute_cap`).catch(() => query(program, fields));
    return { present: gpus.length > 0, gpus, fault: null };
  } catch (error) {
    const { code, stdout = "", stderr = "" } = error as { code: unknown; stdout?: string; stderr?: string };
    const said = `${stdout}\n${stderr}`.trim().replace(/\s+/g, " ");
    // A Slurm job that was given no GPU sees the control file all the same.
    if (said.includes("No devices were found")) return NO_GPUS;
    // A crash says nothing about the driver: some releases of nvidia-smi crash under WSL2.
    return { present, gpus: [], fault: typeof code === "number" && said ? said : null };
  }
}

async function query(program: string, fields: string): Promise<Gpu[]> {
  const args = [`--query-gpu=${fields}`, "--format=csv,noheader"];
  const { stdout } = await outputOf(program, args, { timeout: TIMEOUT_MS });
  return stdout
    .split("\n")
    .map((line) => line.trim().split(", "))
    .filter((cells) => cells.length >= 3)
    .map(([uuid, name, driver, dotted]) => ({
      uuid,
      name,
      driver,
      capability: Math.round(10 * Number(dotted)) || null,
    }));
}

/** The GPUs' model, if they are all alike. Mixed GPUs get none, since CUDA and `nvidia-smi` number them differently. */
export function modelOf({ gpus }: GpuSurvey): string | undefined {
  return gpus.every(({ name }) => name === gpus[0].name) ? gpus[0]?.name : undefined;
}
