import { existsSync, readFileSync } from "node:fs";
import { InputError } from "../support/errors.js";
import { bridge } from "./bridge.js";
import { cast, full } from "./ops.js";
import { call, scoped, tensor } from "./tensor.js";

/** Resolves `auto`, and finds out what the device can do. A GPU that was asked for never falls back to the CPU. */
export function openDevice(asked: string): DeviceInfo {
  const name = asked === "auto" ? bestDevice() : asked === "cuda" ? "cuda:0" : asked;
  const threads = bridge().threads();
  if (name === "cpu") return { name, threads, flashAttention: false, precision: cpuHasBf16() ? "bf16" : "fp32" };

  const [type, index = "0"] = name.split(":");
  const count = bridge().deviceCount(type === "mps" ? "mps" : "cuda");
  if (Number(index) >= count) {
    throw new InputError(`--device ${asked} is not available: libtorch sees ${count} ${type.toUpperCase()} devices.`);
  }
  if (type === "mps") return { name, threads, flashAttention: false, precision: "fp32" };
  // Flash attention and fast bf16 both came with compute capability 8.0.
  const flashAttention = runsFlashAttention(name);
  return { name, threads, flashAttention, precision: flashAttention ? "bf16" : "fp16" };
}

function bestDevice(): string {
  if (bridge().deviceCount("cuda") > 0) return "cuda:0";
  return bridge().deviceCount("mps") > 0 ? "mps" : "cpu";
}

function cpuHasBf16(): boolean {
  return existsSync("/proc/cpuinfo") && /\b(avx512|amx)_bf16\b/.test(readFileSync("/proc/cpuinfo", "utf8"));
}

function runsFlashAttention(device: string): boolean {
  try {
    scoped(() => {
      const x = cast(full([8, 1, 64], 0, device), "bf16");
      const starts = tensor(Int32Array.of(0, 8), device);
      call("_flash_attention_forward", [x, x, x, starts, starts, 8, 8, 0.1, false, false]).toFloats();
    });
    return true;
  } catch {
    return false;
  }
}

export interface DeviceInfo {
  /** `cpu`, `mps` or `cuda:N`. */
  name: string;
  threads: number;
  /** Whether it has variable-length flash attention. */
  flashAttention: boolean;
  /** The fastest precision that it trains in. */
  precision: "fp32" | "bf16" | "fp16";
}
