/** Where the tests of the engine's arithmetic run: the CPU, or the GPU that VULNASSAY_TEST_DEVICE names. */
export const DEVICE = process.env.VULNASSAY_TEST_DEVICE ?? "cpu";

/** The kinds of attention that it runs in fp32. */
export const FP32_ATTENTION = DEVICE === "cpu" ? ["per-segment", "padded"] : ["padded"];
