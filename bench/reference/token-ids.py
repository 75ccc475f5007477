"""Tokenizes a JSONL file's functions with AutoTokenizer. Prints the seconds it took and a digest of the ids."""

import gzip
import hashlib
import json
import sys
import time

from transformers import AutoTokenizer

folder, path = sys.argv[1:]
with (gzip.open if path.endswith(".gz") else open)(path, "rb") as lines:
    texts = [json.loads(line)["func"] for line in lines]
tokenizer = AutoTokenizer.from_pretrained(folder)
digest = hashlib.sha256()
seconds = 0
for start in range(0, len(texts), 1000):
    began = time.perf_counter()
    rows = tokenizer(texts[start : start + 1000], add_special_tokens=False, verbose=False)["input_ids"]
    seconds += time.perf_counter() - began
    for ids in rows:
        digest.update(f"{','.join(map(str, ids))}\n".encode())
print(json.dumps({"seconds": seconds, "digest": digest.hexdigest()}))
