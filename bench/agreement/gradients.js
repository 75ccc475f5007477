// Logits and gradients of full-size models against transformers, in each precision. The weights are random, so it
// downloads nothing: npm run bench -- agreement/gradients [--device cuda] [--model modernbert]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../../dist/support/random.js";
import { reference, scratch, target } from "../harness.js";
import { inWorker, openBench, readFlags } from "../speed/contest.js";

const VOCABULARY = { vocab_size: 5000, pad_token_id: 1, bos_token_id: 0, eos_token_id: 2 };
const decoder = (hidden_size, intermediate_size, num_hidden_layers, num_attention_heads, num_key_value_heads) => ({
  hidden_size,
  intermediate_size,
  num_hidden_layers,
  num_attention_heads,
  num_key_value_heads,
});
/** The shapes of CodeBERT, ModernBERT-base, t5-small, SmolLM2-135M and Qwen2.5-0.5B, with the longest row for each. */
const MODELS = [
  [
    512,
    { model_type: "roberta", max_position_embeddings: 514, hidden_dropout_prob: 0, attention_probs_dropout_prob: 0 },
  ],
  [3000, { model_type: "modernbert", classifier_pooling: "mean", cls_token_id: 0, sep_token_id: 2 }],
  [700, { model_type: "t5", dropout_rate: 0, classifier_dropout: 0 }],
  [3000, { model_type: "llama", ...decoder(576, 1536, 30, 9, 3), max_position_embeddings: 8192 }],
  [1500, { model_type: "qwen2", ...decoder(896, 4864, 24, 14, 2) }],
];

const flags = readFlags({ model: "" });
const bench = await openBench(flags);
const precisions = bench.device.name === "cpu" ? ["fp32"] : [...new Set(["fp32", bench.device.precision, "fp16"])];
// transformers may keep every layer's whole attention matrix, which takes gigabytes for a long row.
const mostTokens = bench.device.name === "cpu" ? 600 : Infinity;

for (const [longest, config] of MODELS.filter(([, { model_type }]) => model_type.includes(flags.model))) {
  const random = new Random("gradients");
  const rows = [Math.min(longest, mostTokens), 1, 300, 65, 129, 17].map((length) =>
    Array.from({ length }, () => 3 + random.int(4000)),
  );
  const folder = mkdtempSync(join(scratch, "model-"));
  const file = join(folder, "work.json");
  const labels = [1, 0, 1, 1, 0, 1];
  // The loss is scaled as in training, or small fp16 gradients would vanish.
  const work = { folder, device: bench.device.name, rows, labels, lossScale: 256, precisions };
  writeFileSync(file, JSON.stringify({ ...work, config: { ...VOCABULARY, ...config } }));
  const { logits, autocast } = reference("gradients.py", [file]);
  writeFileSync(file, JSON.stringify({ ...work, logits }));
  for (const { precision, attention, ...errors } of inWorker(bench, "gradient-errors.js", [file])) {
    for (const [what, error] of Object.entries(errors)) {
      const theirs = autocast[precision]?.[what];
      target(
        `${config.model_type} in ${precision}, ${attention}: its ${what} are off by ${error?.toExponential(1)} of their norm`,
        theirs ? `twice autocast's ${theirs.toExponential(1)}` : "1e-3",
        error !== null && error <= (theirs ? 2 * theirs : 1e-3),
      );
    }
  }
  rmSync(folder, { recursive: true });
}
