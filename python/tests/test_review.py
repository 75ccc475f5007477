import json
from pathlib import Path

import pandas as pd
import pytest

import vulnassay


def test_a_review_goes_from_dealing_to_repair(example):
    data = example / "test_paired.jsonl"
    vulnassay.deal_review(data=data, out="review", random=20, suspects=0)
    shown = json.loads(Path("review/items.json").read_text())
    answers = pd.DataFrame({"item": [item["id"] for item in shown["items"]], "answer": ["wrong"] * 4 + ["right"] * 36})
    answers.assign(review=shown["review"], judge="Ada", judge_kind="person").to_csv("review/ada.csv", index=False)

    estimate = vulnassay.estimate_noise(folder="review", reviews=[Path("review/ada.csv")])
    assert estimate.noise[0]["vulnerable"]["estimate"] == 0.1
    assert "10.0% of the vulnerable labels" in str(estimate)

    result = vulnassay.evaluate(data=data, predictions=example / "a.test_paired.txt", label_noise=Path("review"))
    assert result["labelNoise"]["perfect"]["rocAuc"]["estimate"] == pytest.approx(0.9)
    assert "Wrong labels" in str(result)

    dataset = vulnassay.load_dataset(data)
    vulnassay.clean_dataset(dataset, out="repaired", reviews="review/ada.csv", wrong_labels="relabel")
    before, after = (pd.read_json(path, lines=True).target for path in (data, "repaired/test_paired.jsonl"))
    assert (before != after).sum() == 4
