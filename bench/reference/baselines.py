"""The `tokens` baseline in scikit-learn, for one C. Usage: baselines.py TRAIN VALID TEST (gzipped JSONL)."""

import gzip
import json
import resource
import sys
import time

import numpy as np
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score


def read(path):
    with gzip.open(path) as lines:
        rows = [json.loads(line) for line in lines]
    return [row["func"] for row in rows], [row["target"] for row in rows]


def with_length(tf_idf, funcs):
    log_length = np.log1p([len(func) for func in funcs])
    return hstack([tf_idf, 0.3 * (log_length[:, None] - 6)], format="csr")


(train, labels), (valid, _), (test, test_labels) = map(read, sys.argv[1:])
start = time.perf_counter()
vectorizer = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", lowercase=False, sublinear_tf=True, min_df=5)
model = LogisticRegression(C=3, max_iter=1000).fit(with_length(vectorizer.fit_transform(train), train), labels)
_, scores = (model.decision_function(with_length(vectorizer.transform(funcs), funcs)) for funcs in (valid, test))
seconds = time.perf_counter() - start
gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
print(json.dumps({"seconds": seconds, "rocAuc": roc_auc_score(test_labels, scores), "gigabytes": gigabytes}))
