"""Percentile intervals by a plain scikit-learn loop. usage: bootstrap.py SCORES_JSON RESAMPLES"""

import json
import sys
import time

import numpy as np
from sklearn import metrics

with open(sys.argv[1]) as file:
    data = json.load(file)
labels, probabilities = np.array(data["labels"]), np.array(data["probabilities"])
random = np.random.default_rng(1)
draws = {"mcc": [], "f1": [], "rocAuc": [], "brier": []}

start = time.perf_counter()
for _ in range(int(sys.argv[2])):
    rows = random.integers(len(labels), size=len(labels))
    y, p = labels[rows], probabilities[rows]
    draws["mcc"].append(metrics.matthews_corrcoef(y, p >= 0.5))
    draws["f1"].append(metrics.f1_score(y, p >= 0.5))
    draws["rocAuc"].append(metrics.roc_auc_score(y, p))
    draws["brier"].append(metrics.brier_score_loss(y, p))
intervals = {name: np.quantile(values, [0.025, 0.975]).tolist() for name, values in draws.items()}
print(json.dumps({"seconds": time.perf_counter() - start, "intervals": intervals}))
