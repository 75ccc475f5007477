import { expect, it } from "vitest";
import { cli } from "../harness/cli.js";
import { fileOf, jsonl } from "./write.js";

it("rows that outgrow the heap are refused, and read with the heap that is advised", async () => {
  const path = fileOf("a.jsonl", jsonl([{ func: `/*${"x".repeat(1e6)}*/`, target: 1 }]).repeat(200));
  const audit = (NODE_OPTIONS) => cli(["audit", path, "--no-tokenizer"], { env: { NODE_OPTIONS } });
  const { code, stderr } = await audit("--max-old-space-size=128");
  expect([code, stderr]).toEqual([2, expect.stringMatching(/do not fit in Node's memory limit/)]);
  expect((await audit(/NODE_OPTIONS=([^,]+)/.exec(stderr)[1])).code).toBe(0);
});
