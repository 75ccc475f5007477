import { existsSync, readFileSync } from "node:fs";
import { InputError, messageOf } from "../support/errors.js";
import { bridge } from "./bridge.js";
import { WITHOUT_GPU } from "./engine/choose-torch.js";
import { cast, full } from "./ops.js";
import { call, scoped, tensor } from "./tensor.js";

/** Resolves `auto`, and finds out what the device can do. A GPU that was asked for never falls back to the CPU. */
export function openDevice(asked: string): DeviceInfo {
  const name = asked === "auto" ? bestDevice() : asked === "cuda" ? "cuda:0" : asked;
  const threads = bridge().threads();
  if (name === "cpu") return { name, threads, flashAttention: false, precision: cpuHasBf16() ? "bf16" : "fp32" };

  if (name === "mps") {
    if (bridge().deviceCount("mps") === 0) throw new InputError("--device mps is not available: libtorch sees no GPU.");
    return { name, threads, flashAttention: false, precision: "fp32" };
  }
  requireKernels(name);
  // libtorch chooses a kernel of attention by the current GPU, not by the one that holds the tensors.
  bridge().setCurrentGpu(Number(name.split(":")[1]));
  // Flash attention and fast bf16 both came with compute capability 8.0.
  const fault = faultOf(() => runFlashAttention(name));
  if (fault === null) return { name, threads, flashAttention: true, precision: "bf16" };
  const flashFault = /only supports Ampere/i.test(fault) ? undefined : fault;
  return { name, threads, flashAttention: false, flashFault, precision: "fp16" };
}

function bestDevice(): string {
  if (bridge().deviceCount("cuda") > 0) return "cuda:0";
  return bridge().deviceCount("mps") > 0 ? "mps" : "cpu";
}

function cpuHasBf16(): boolean {
  return existsSync("/proc/cpuinfo") && /\b(avx512|amx)_bf16\b/.test(readFileSync("/proc/cpuinfo", "utf8"));
}

/** The first line of the error that `work` ends in. The rest of a CUDA error is advice on debugging kernels. */
function faultOf(work: () => unknown): string | null {
  try {
    scoped(work);
    return null;
  } catch (error) {
    return messageOf(error).split("\n")[0];
  }
}

/** Runs one kernel. Counting devices would hide an old driver as a count of 0, and missing kernels altogether. */
function requireKernels(device: string): void {
  const fault = faultOf(() => full([1], 1, device).toFloats());
  if (fault === null) return;
  const remedy = /too old|insufficient|no kernel image/i.test(fault)
    ? "This libtorch does not fit the GPU or its driver: update the driver, or choose another build with VULNASSAY_CUDA."
    : "Check nvidia-smi and CUDA_VISIBLE_DEVICES.";
  throw new InputError(`${device} is not available. libtorch says: ${fault}\n${remedy} ${WITHOUT_GPU}`);
}

function runFlashAttention(device: string): void {
  const x = cast(full([8, 1, 64], 0, device), "bf16");
  const starts = tensor(Int32Array.of(0, 8), device);
  call("_flash_attention_forward", [x, x, x, starts, starts, 8, 8, 0.1, false, false]).toFloats();
}

export interface DeviceInfo {
  /** `cpu`, `mps` or `cuda:N`. */
  name: string;
  threads: number;
  /** Whether it has variable-length flash attention. */
  flashAttention: boolean;
  /** Why it has no flash attention. It is unset for a GPU that is simply too old. */
  flashFault?: string;
  /** The fastest precision that it trains in. */
  precision: "fp32" | "bf16" | "fp16";
}
