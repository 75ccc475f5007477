export interface DeviceInfo {
  /** `cpu`, `mps` or `cuda:N`. */
  name: string;
  threads: number;
  /** Whether it has variable-length flash attention. */
  flashAttention: boolean;
  /** The fastest precision that it trains in. */
  precision: "fp32" | "bf16" | "fp16";
}
