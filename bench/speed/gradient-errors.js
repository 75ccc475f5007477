// Our side of bench/agreement/gradients.js, in a process set up as a worker is. The argument is the file that describes the work.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readEncoderConfig } from "../../dist/model/architectures/architectures.js";
import { Encoder } from "../../dist/model/encoder.js";
import { readWeights } from "../../dist/model/weights.js";
import { openDevice } from "../../dist/torch/open-device.js";
import { mul } from "../../dist/torch/ops.js";
import { call, scoped, takeGrads } from "../../dist/torch/tensor.js";
import { CROSS_ENTROPY } from "../../dist/train/strategies.js";
import { trainStep } from "../../dist/train/train-step.js";

const { folder, device, rows, labels, lossScale, precisions, logits } = JSON.parse(
  readFileSync(process.argv[2], "utf8"),
);
const config = await readEncoderConfig(folder);
const weights = await readWeights(join(folder, "model.safetensors"), config);
const expected = await readWeights(join(folder, "gradients.safetensors"), config);
const segments = rows.map((ids, row) => ({ row, ids: Int32Array.from(ids) }));

/** ‖actual / scale − expected‖ / ‖expected‖, over all the pairs of arrays. */
function relativeError(pairs, scale = 1) {
  let [off, size] = [0, 0];
  for (const [actual, wanted] of pairs) {
    for (let at = 0; at < wanted.length; at++) {
      off += (actual[at] / scale - wanted[at]) ** 2;
      size += wanted[at] ** 2;
    }
  }
  return Math.sqrt(off / size);
}

function* gradientPairs({ parameters }) {
  for (const { names, working } of parameters.stacks.values()) {
    const stacked = scoped(() => call("to_dense", takeGrads([working])).toFloats());
    const parts = names.map((name) => expected.get(name).read());
    let at = 0;
    for (const part of parts) {
      yield [stacked.subarray(at, at + part.length), part];
      at += part.length;
    }
  }
}

const errors = precisions.map((precision) => {
  const encoder = new Encoder(config, weights, { device: openDevice(device), precision });
  const ofLogits = relativeError([[encoder.score(segments), logits]]);
  const optimizer = { scaled: (loss) => mul(loss, lossScale), gather() {}, step() {} };
  const learner = { encoder, optimizer, labels, loss: CROSS_ENTROPY, microBatchTokens: 8192 };
  scoped(
    () =>
      void trainStep(
        learner,
        segments.map((segment) => [[segment]]),
        0,
      ),
  );
  const gradients = relativeError(gradientPairs(encoder), lossScale);
  encoder.release();
  return { precision, attention: encoder.attention, logits: ofLogits, gradients };
});
console.log(JSON.stringify(errors));
