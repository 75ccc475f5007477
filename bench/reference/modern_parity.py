"""transformers' and peft's side of bench/agreement/modern-parity.js. Arguments: BASE SAVED OUT ROWS LENGTH RANK.
It scores ROWS with SAVED, which vulnassay wrote. It then gives BASE a random classifier, and adapters if RANK is not 0,
saves that in OUT and scores with it too."""

import json
import sys

import peft
import torch
import transformers as hf

base, saved, out, rows, length, rank = sys.argv[1:]
hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()
torch.manual_seed(0)
torch.set_grad_enabled(False)
texts = [json.loads(line)["func"] for line in open(rows)]
is_t5 = hf.AutoConfig.from_pretrained(base).model_type == "t5"
kind = hf.AutoModelForTokenClassification if is_t5 else hf.AutoModelForSequenceClassification
tokenizer = hf.AutoTokenizer.from_pretrained(saved)


def score(model):
    """The long row alone, and the others in one padded batch."""
    results = []
    for group in [texts[:1], texts[1:]]:
        batch = tokenizer(group, truncation=True, max_length=int(length), padding=True, return_tensors="pt")
        mask = batch["attention_mask"]
        logits = model.eval()(input_ids=batch["input_ids"], attention_mask=mask).logits
        results.append((logits * mask[..., None]).sum(1) / mask.sum(1, keepdim=True) if is_t5 else logits)
    return torch.cat(results)


def fresh():
    return kind.from_pretrained(base, num_labels=2, dtype=torch.float32, pad_token_id=tokenizer.pad_token_id)


if int(rank):
    auto = peft.AutoPeftModelForTokenClassification if is_t5 else peft.AutoPeftModelForSequenceClassification
    ours = auto.from_pretrained(saved, num_labels=2, dtype=torch.float32, pad_token_id=tokenizer.pad_token_id)
    task, targets = ("TOKEN_CLS", ["q", "v"]) if is_t5 else ("SEQ_CLS", "all-linear")
    own = peft.get_peft_model(fresh(), peft.LoraConfig(task_type=task, r=int(rank), target_modules=targets))
    for name, parameter in own.named_parameters():
        if "lora_B" in name:
            parameter.normal_(std=0.01)
else:
    ours, info = kind.from_pretrained(saved, output_loading_info=True)
    assert not info["missing_keys"] and not info["unexpected_keys"], info
    own = fresh()
    tokenizer.save_pretrained(out)
own.save_pretrained(out, **({} if int(rank) else {"max_shard_size": "100MB"}))
logits = score(own)
print(json.dumps({
    "saved": score(ours).flatten().tolist(),
    "own": (logits[:, 1] - logits[:, 0]).tolist(),
    "tokens": len(tokenizer(texts[0], truncation=True, max_length=int(length))["input_ids"]),
}))
