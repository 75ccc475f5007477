"""Times MinHashLSH on a JSON list of functions, and lists its pairs at a token 5-gram Jaccard index of 0.8 or more."""

import json
import sys
import time
from pathlib import Path

from c_tokens import tokens_of
from datasketch import MinHash, MinHashLSH

texts = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
tokens = [tokens_of(text) for text in texts]
sets = [{"\0".join(row[i : i + 5]).encode() for i in range(len(row) - 4)} for row in tokens]

start = time.perf_counter()
sketches = MinHash.bulk(sets, num_perm=128)
index = MinHashLSH(threshold=0.8, num_perm=128)
for row, sketch in enumerate(sketches):
    index.insert(row, sketch, check_duplication=False)
candidates = [(a, b) for a, sketch in enumerate(sketches) for b in index.query(sketch) if a < b]
seconds = time.perf_counter() - start

pairs = [
    (a, b)
    for a, b in candidates
    if sets[a] and tokens[a] != tokens[b] and len(sets[a] & sets[b]) >= 0.8 * len(sets[a] | sets[b])
]
print(json.dumps({"seconds": seconds, "pairs": pairs}))
