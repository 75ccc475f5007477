"""References for `review`. Usage: label_noise.py INPUT.json, with any of `rankings`, `intervals` and `agreements`."""

import json
import sys

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.proportion import proportion_confint


def rankings(labels, probabilities):
    labels, both = np.array(labels), np.column_stack([1 - np.array(probabilities), probabilities])
    return {
        "get_label_quality_scores": np.argsort(get_label_quality_scores(labels, both)).tolist(),
        "find_label_issues": find_label_issues(labels, both, return_indices_ranked_by="self_confidence", n_jobs=1).tolist(),
    }


def kappa(items):
    items = np.array(items)
    return cohen_kappa_score(*items.T) if items.shape[1] == 2 else fleiss_kappa(aggregate_raters(items)[0])


given = json.load(open(sys.argv[1]))
print(json.dumps({
    "rankings": [rankings(**one) for one in given.get("rankings", [])],
    "intervals": [proportion_confint(hits, drawn, method="beta") for hits, drawn in given.get("intervals", [])],
    "agreements": [kappa(items) for items in given.get("agreements", [])],
}))
