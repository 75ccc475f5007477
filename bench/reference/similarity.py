"""Times scikit-learn's pair similarity on a JSON list of texts, of which 2k and 2k + 1 are a pair."""

import json
import sys
import time
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer

texts = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
start = time.perf_counter()
vectors = TfidfVectorizer(analyzer="char", ngram_range=(3, 5)).fit_transform(texts)
cosines = vectors[0::2].multiply(vectors[1::2]).sum(axis=1).A1
print(json.dumps({"seconds": time.perf_counter() - start, "cosines": cosines.tolist()}))
