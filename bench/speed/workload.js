import { Random } from "../../dist/support/random.js";

/** The Trainer's length grouping sorts within this many batches. */
const GROUP = 50;

/**
 * Rows for `steps` batches, spread over the data's lengths. They are some of the batches that length grouping makes
 * of a random sample, so the tuned Trainer pads as little as in a whole epoch. The others get the same rows shuffled.
 */
export async function drawRows({ rows, tokenizer, maxLength, batchSize, steps, full }) {
  const random = new Random("bench");
  const pool = random.shuffle([...rows]).slice(0, Math.max(GROUP, steps) * batchSize);
  let texts = (await tokenizer.encode(pool.map((row) => row.func))).map((ids) => [...ids]);
  if (full) texts = texts.map((ids) => Array.from({ length: maxLength }, (_, index) => ids[index % ids.length]));
  const sorted = texts
    .map((ids, index) => ({
      ids: [tokenizer.clsId, ...ids.slice(0, maxLength - 2), tokenizer.sepId],
      label: pool[index].label,
    }))
    .sort((a, b) => b.ids.length - a.ids.length);
  const chosen = Array.from({ length: steps }, (_, step) => {
    const start = Math.floor(((step + 0.5) * sorted.length) / batchSize / steps) * batchSize;
    return sorted.slice(start, start + batchSize);
  }).flat();
  const batchesOf = (order) =>
    Array.from({ length: steps }, (_, step) => order.slice(step * batchSize, (step + 1) * batchSize));
  return {
    rows: chosen.map(({ ids }) => ids),
    labels: chosen.map(({ label }) => label),
    grouped: batchesOf([...chosen.keys()]),
    shuffled: batchesOf(random.shuffle([...chosen.keys()])),
  };
}

/** The floating-point operations in the matrix products that we do to train on these rows once. */
export function trainingFlops(rows, { layers, hiddenSize: hidden, intermediateSize: inner }) {
  const block = 4 * hidden * hidden + 2 * hidden * inner;
  const forward = (n) => (layers - 1) * (n * block + 2 * n * n * hidden) + 2 * n * hidden * hidden;
  return rows.reduce((total, ids) => total + 6 * forward(ids.length), 0);
}
