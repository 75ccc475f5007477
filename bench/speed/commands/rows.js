import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PYTHON } from "../../harness.js";
import { generateStudy } from "./generate-study.js";
import * as input from "./inputs.js";

const { curl, dataset, example, flags, installed, ours, predictions, split, tokensModel } = input;
const WHOLE = 10 * flags.fraction;
const RENSA = fileURLToPath(new URL("../../reference/rensa_copies.py", import.meta.url));
const OUT = ["--out", "out"];

const bareNode = (atMost) => ({ name: "bare Node", run: () => [process.execPath, "-e", "0"], atMost });
const small = () => ({ predictions: join(example(), "a.test.txt"), data: join(example(), "test.jsonl") });
const scanOf = (path) => ["scan", path, "--model", tokensModel()];
const changedCurl = () => curl(1000 * flags.fraction);
const judging = (data) => [predictions(data), "--data", data];
const fitting = (size) => [...judging(split(size, "test")), "--train-data", split(size, "train")];
const callOf = (name, options) => `await library.${name}(${JSON.stringify(options)})`;

function tenDetectors(size) {
  const [test, valid] = [split(size, "test"), split(size, "valid")];
  const seeds = (data, at) => `d${at}=${[1, 2, 3, 4, 5].map((seed) => predictions(data, at, seed))}`;
  const detectors = Array.from({ length: 10 }, (_, at) => [seeds(test, at), "--valid-predictions", seeds(valid, at)]);
  return [...detectors.flat(), "--data", test, "--valid-data", valid];
}

/**
 * `run` gives a build's command. The targets: `faster` than the release, `atMost` so many times a peer's time, within
 * `secondsAgain` with the cache that it left, and within `megabytes`. `isStored` has each build fill its cache first.
 */
export const TARGET_ROWS = {
  version: { run: (build) => build("--version"), peer: bareNode(2) },
  help: { run: (build) => build("--help"), peer: bareNode(2) },
  "evaluate-small": {
    run: (build) => build("evaluate", small().predictions, "--data", small().data),
    peer: bareNode(4),
  },
  import: { run: (build) => build.call(""), peer: bareNode() },
  "library-small": { run: (build) => build.call(callOf("evaluate", small())), peer: bareNode() },
  "train-data": { run: (build) => build("evaluate", ...fitting(WHOLE)), faster: 3, secondsAgain: 5 },
  audit: {
    run: (build) => build("audit", dataset(WHOLE), "--no-tokenizer"),
    peer: { name: "rensa", run: () => [installed(PYTHON, "-c", "import rensa"), RENSA, dataset(WHOLE)], atMost: 0.5 },
  },
  split: { run: (build) => build("split", dataset(WHOLE), "--by", "commit", ...OUT), faster: 2.5 },
  "ten-detectors": { run: (build) => build("evaluate", ...tenDetectors(WHOLE)), faster: 3 },
  scan: {
    run: (build) => build(...scanOf(join(curl(0), "lib"))),
    faster: 2,
    peer: { name: "Ctags", run: () => [installed("ctags", "--version"), "-R", "--kinds-C=f", join(curl(0), "lib")] },
  },
  "scan-since": {
    run: (build) => build(...scanOf(changedCurl()), "--since", "HEAD"),
    peer: { name: "a full scan", run: () => ours(...scanOf(changedCurl())), atMost: 2 },
  },
  export: { run: (build) => build("export", "--data", split(WHOLE, "test"), ...OUT), faster: 5 },
  "stored-answers": {
    run: async (build) => build("predict", ...(await input.longAnswers(500 * WHOLE)), "--out", "out.txt"),
    isStored: true,
    faster: 3,
    megabytes: 500,
  },
};

const train = (size) => split(size, "train");
const study = (size) => generateStudy(Math.ceil(81 * size));
const loaded = (size) => callOf("loadDataset", dataset(size));

/** Each gives this build's command for an input of some size. Those in camelCase are calls of the library. */
export const GROWTH_ROWS = {
  evaluate: (size) => ours("evaluate", ...judging(train(size)), ...OUT),
  "train-data": (size) => ours("evaluate", ...fitting(size)),
  "ten-detectors": (size) => ours("evaluate", ...tenDetectors(size)),
  compare: (size) => ours("compare", predictions(train(size), 1), ...judging(train(size))),
  audit: (size) => ours("audit", dataset(size), "--no-tokenizer"),
  "audit-crowded": (size) => ours("audit", input.crowded(size), "--no-tokenizer"),
  clean: (size) => ours("clean", dataset(size), ...OUT),
  split: (size) => ours("split", dataset(size), "--by", "commit", ...OUT),
  mine: (size) => ours("mine", curl(0), "--fixes", input.fixes(size), "--doubtful", ...OUT),
  study: (size) => ours("study", "--data", dataset(size), "--model", "tokens", ...OUT),
  train: (size) => ours("train", "--data", dataset(size), "--model", "tokens", ...OUT),
  status: async (size) => ours("status", await study(size)),
  report: async (size) => ours("report", await study(size)),
  predict: (size) => ours("predict", "--model", tokensModel(), "--data", train(size), "--out", "out.txt"),
  scan: (size) => ours(...scanOf(input.sourceTree(size))),
  "scan-since": (size) => ours(...scanOf(curl(100 * size)), "--since", "HEAD"),
  probe: (size) => ours("probe", "--model", tokensModel(), "--data", split(size, "test")),
  export: (size) => ours("export", "--data", split(size, "test"), ...OUT),
  loadDataset: (size) => ours.call(loaded(size)),
  auditDataset: (size) => ours.call(`await library.auditDataset(${loaded(size)})`),
  evaluateCall: (size) => ours.call(callOf("evaluate", { predictions: predictions(train(size)), data: train(size) })),
  planStudy: (size) => ours.call(callOf("planStudy", { preset: "paper", data: dataset(size) })),
};
