"""transformers' side of bench/agreement/gradients.js. The argument is the file that describes the work.
It makes a model with random weights, saves it with its fp32 gradients, and measures what autocast does to them."""

import json
import sys

import torch
import transformers as hf
from safetensors.torch import save_file

work = json.load(open(sys.argv[1]))
hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()
torch.manual_seed(0)
config = hf.AutoConfig.for_model(**work["config"], num_labels=2)
is_t5 = config.model_type == "t5"
model = (hf.AutoModelForTokenClassification if is_t5 else hf.AutoModelForSequenceClassification).from_config(config)
model.save_pretrained(work["folder"])
model.to(work["device"]).eval()


def differentiate(dtype):
    """Each row goes in alone, so that no padding or packing has a part in the reference."""
    model.zero_grad()
    rows = []
    for ids, label in zip(work["rows"], work["labels"]):
        with torch.autocast(model.device.type, dtype, enabled=dtype != torch.float32):
            logits = model(input_ids=torch.tensor([ids], device=model.device)).logits[0].float()
        logits = logits.mean(0) if is_t5 else logits
        (-logits.log_softmax(0)[label] * work["lossScale"] / len(work["rows"])).backward()
        rows.append(logits.detach())
    return torch.cat(rows), {key: value.grad / work["lossScale"] for key, value in model.named_parameters()}


def error(actual, expected):
    return ((actual - expected).double().norm() / expected.double().norm()).item()


def joined(gradients):
    return torch.cat([gradient.flatten() for gradient in gradients.values()])


logits, gradients = differentiate(torch.float32)
save_file({key: value.cpu() for key, value in gradients.items()}, f"{work['folder']}/gradients.safetensors")
autocast = {}
for name in work["precisions"][1:]:
    low_logits, low_gradients = differentiate({"bf16": torch.bfloat16, "fp16": torch.float16}[name])
    autocast[name] = {"logits": error(low_logits, logits), "gradients": error(joined(low_gradients), joined(gradients))}
print(json.dumps({"logits": logits.tolist(), "autocast": autocast}))
