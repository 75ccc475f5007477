import { join } from "node:path";
import { atomicWriteJson } from "../support/files.js";
import type { PreparedEncoder } from "./prepare-encoder.js";

const ARCHITECTURES = { roberta: "RobertaForSequenceClassification", bert: "BertForSequenceClassification" };

export function weightsPath(folder: string): string {
  return join(folder, "model.safetensors");
}

/** Writes what transformers needs beside the weights: the configuration and the tokenizer. */
export async function saveEncoderFiles(folder: string, { config, tokenizer }: PreparedEncoder): Promise<void> {
  // These describe the checkpoint that training began with.
  const { _name_or_path, torch_dtype, dtype, num_labels, problem_type, transformers_version, ...json } = config.json;
  await atomicWriteJson(join(folder, "config.json"), {
    ...json,
    architectures: [ARCHITECTURES[config.family]],
    id2label: { 0: "benign", 1: "vulnerable" },
    label2id: { benign: 0, vulnerable: 1 },
  });
  await tokenizer.save(folder);
}
