"""Counts the near-copies in a folder's three full splits with rensa: token 5-grams, 128 permutations, Jaccard 0.8."""

import gzip
import json
import sys

from c_tokens import tokens_of
from rensa import RMinHash, RMinHashLSH

index, sketches = RMinHashLSH(threshold=0.8, num_perm=128, num_bands=16), []
for split in ("train", "valid", "test"):
    for line in gzip.open(f"{sys.argv[1]}/primevul_{split}.jsonl.gz", "rt"):
        tokens = tokens_of(json.loads(line)["func"])
        sketch = RMinHash(num_perm=128, seed=1)
        sketch.update(list(map(" ".join, zip(*(tokens[start:] for start in range(5))))))
        index.insert(len(sketches), sketch)
        sketches.append(sketch)
print(sum(a < b and own.jaccard(sketches[b]) >= 0.8 for a, own in enumerate(sketches) for b in index.query(own)))
