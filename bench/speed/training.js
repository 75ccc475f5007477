// Training and scoring speed beside Hugging Face's Trainer: npm run bench -- [--data FOLDER] [--device cuda] …
import { loadDataset } from "../../dist/data/load-dataset.js";
import { prepareEncoder } from "../../dist/model/prepare-encoder.js";
import { contest, faster, hostTime, openBench, readFlags } from "./contest.js";
import { drawRows, sampleTexts } from "./workload.js";

const flags = readFlags({ data: "sample", model: "FacebookAI/roberta-base", "batch-size": "8", steps: "6" });
const bench = await openBench(flags);
const model = await prepareEncoder(flags.model);
const { full, paired } = (await loadDataset(flags.data)).splits.train;
const sizes = { batchSize: Number(flags["batch-size"]), steps: Number(flags.steps) };
const texts = await sampleTexts((full ?? paired).rows, model.tokenizer, sizes);
const race = (title, work) =>
  contest(bench, `${flags.model}, ${title}`, ["paper", "tuned", "ours"], model, {
    ...drawRows(texts, model.tokenizer.template, { ...sizes, ...work }),
    ...work,
  });

hostTime(bench);
const { paper, tuned, ours } = race(`rows of ${flags.data} at L = 512`, { maxLength: 512, score: true });
faster("training against the paper's recipe", ours.training / paper.training, 8);
faster("training against the tuned Trainer", ours.training / tuned.training, 2.2);
faster("scoring against Trainer.predict on padded rows", ours.scoring / paper.scoring, 2);
const filled = race("every row full at L = 256", { maxLength: 256, full: true });
const best = Math.max(filled.paper.training, filled.tuned.training);
faster("training against the faster Trainer", filled.ours.training / best, 1.3);
