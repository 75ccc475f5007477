"""transformers' side of bench/agreement/parity.js.

  make TOKENIZERS OUT          full-size checkpoints with random weights, laid out as the paper's three encoders are
  logits MODEL SAVED ROWS L    the logits of MODEL under the head of SAVED, and those of SAVED itself
"""

import json
import shutil
import sys
from pathlib import Path

import torch
import transformers as hf

hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()
torch.manual_seed(0)
torch.set_grad_enabled(False)


def make(tokenizers, out):
    layouts = {
        "codebert-base": (hf.RobertaModel, False),
        "graphcodebert-base": (hf.RobertaForMaskedLM, True),
        "unixcoder-base": (hf.RobertaModel, True),
    }
    for name, (architecture, zipped) in layouts.items():
        folder = Path(out, name)
        folder.mkdir()
        for file in Path(tokenizers, name).iterdir():
            shutil.copyfile(file, folder / file.name)
        model = architecture(hf.AutoConfig.from_pretrained(folder))
        state = model.state_dict()
        if name == "unixcoder-base":
            state["embeddings.position_ids"] = torch.arange(model.config.max_position_embeddings)[None]
        torch.save(state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)
    return [str(Path(out, name)) for name in layouts]


def logits(source, saved, rows, length):
    texts = [json.loads(line)["func"] for line in open(rows)]

    def score(model, name):
        batch = hf.AutoTokenizer.from_pretrained(name)(
            texts, truncation=True, max_length=int(length), padding="max_length", return_tensors="pt"
        )
        return model.eval()(**batch).logits.flatten().tolist()

    ours, info = hf.AutoModelForSequenceClassification.from_pretrained(saved, output_loading_info=True)
    assert not info["missing_keys"] and not info["unexpected_keys"], info
    original = hf.AutoModelForSequenceClassification.from_pretrained(source, num_labels=2)
    original.classifier.load_state_dict(ours.classifier.state_dict())
    return {"original": score(original, source), "saved": score(ours, saved)}


print(json.dumps({"make": make, "logits": logits}[sys.argv[1]](*sys.argv[2:])))
