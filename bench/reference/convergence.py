"""The Trainer's validation loss for each seed. Arguments: a saved `tiny`, for its config and tokenizer, and the work."""

import json
import sys
import tempfile

import transformers as hf

folder, work = sys.argv[1], json.load(open(sys.argv[2]))
hf.logging.set_verbosity_error()
tokenizer = hf.AutoTokenizer.from_pretrained(folder)
encode = lambda rows: [
    dict(tokenizer(row["func"], truncation=True, max_length=work["maxLength"]), labels=row["label"]) for row in rows
]
train, valid = encode(work["train"]), encode(work["valid"])

losses = []
for seed in work["seeds"]:
    hf.set_seed(seed)
    model = hf.AutoModelForSequenceClassification.from_config(hf.AutoConfig.from_pretrained(folder))
    with tempfile.TemporaryDirectory() as scratch:
        arguments = hf.TrainingArguments(
            scratch, per_device_train_batch_size=work["batchSize"], num_train_epochs=work["epochs"], seed=seed,
            learning_rate=work["lr"], bf16=work["precision"] == "bf16", fp16=work["precision"] == "fp16",
            use_cpu=work["device"] == "cpu", save_strategy="no", logging_strategy="no", report_to="none", disable_tqdm=True,
        )
        trainer = hf.Trainer(model, arguments, hf.DataCollatorWithPadding(tokenizer), train)
        trainer.train()
        losses.append(trainer.evaluate(valid)["eval_loss"])
print(json.dumps(losses))
