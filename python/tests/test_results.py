import inspect
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import vulnassay
from vulnassay_command import DIST, NODE


def test_has_every_function_of_the_library():
    script = "import(process.argv[1]).then((library) => console.log(Object.keys(library).join(' ')))"
    names = subprocess.check_output([NODE, "-e", script, DIST / "bundle" / "index.js"], text=True).split()
    wanted = [name if name.endswith("Error") else re.sub("([A-Z])", r"_\1", name).lower() for name in names]
    assert len(wanted) > 40
    assert [name for name in wanted if name not in vulnassay.__all__] == []


def test_options_come_with_the_help_of_their_flags():
    assert "the false-positive rate that VD-S allows" in vulnassay.evaluate.__doc__
    assert "the peak learning rate" in vulnassay.study.__doc__
    assert list(inspect.signature(vulnassay.compare).parameters)[:3] == ["data", "a", "b"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": {"score": "logit"}}, "no key 'score'. Did you mean scores?"),
        ({"format": {"scores": "logits"}}, "format.scores takes"),
        ({"read": {"paired": "no"}}, "read.paired takes True or False"),
        ({"resamples": 5}, "resamples=…"),
        ({"threshold": float("nan")}, "threshold takes a number"),
        ({"detectors": [len]}, "not both"),
    ],
)
def test_no_option_is_dropped_silently(arrays, options, cause):
    with pytest.raises(vulnassay.InputError, match=re.escape(cause)):
        vulnassay.evaluate(*arrays, **options)


def test_named_detectors_with_seeds_make_the_papers_table(arrays):
    labels, scores = arrays
    seeds = [np.clip(scores + np.random.default_rng(seed).normal(0, 0.2, 400), 0, 1) for seed in range(3)]
    result = vulnassay.evaluate(labels, {"ours & more": scores, "noisy": seeds}, resamples=np.int64(200))
    table = result.table.set_index("Detector")
    assert table.loc["noisy", "ROC-AUC"] == pytest.approx(np.mean([roc_auc_score(labels, seed) for seed in seeds]))
    latex = result.to_latex(["f1"])
    assert r"ours \& more" in latex
    assert f"{100 * f1_score(labels, scores >= 0.5):.1f}" in latex


def test_validation_predictions_go_by_name(arrays):
    labels, scores = arrays
    result = vulnassay.evaluate(
        labels, {"a": scores, "b": scores**2}, valid_data=labels, valid_predictions={"b": scores**2}, resamples=0
    )
    assert [one["runs"][0]["thresholdSource"] for one in result.detectors] == ["default", "validation"]


def test_a_result_shows_a_name_as_text(arrays):
    result = vulnassay.evaluate(arrays[0], {"<script>": arrays[1]})
    figure = f"{roc_auc_score(*arrays):.3f}"
    assert figure in repr(result) and figure in result._repr_html_()
    assert "<script>" not in result._repr_html_()


def test_a_pickled_result_is_written_with_its_rows(arrays):
    vulnassay.write_evaluation("judged", pickle.loads(pickle.dumps(vulnassay.evaluate(*arrays))))
    rows = pd.read_csv("judged/judged-rows.csv")
    assert rows.label.tolist() == arrays[0].tolist()
    assert rows.score.tolist() == pytest.approx(arrays[1])
    stored = json.loads(Path("judged/evaluation.json").read_text())
    assert vulnassay.format_table(stored, name="judged") == Path("judged/tables/paper.tex").read_text()


def test_a_table_names_no_file_that_the_user_never_saw(splits):
    frame = splits["test"]
    result = vulnassay.evaluate(frame, frame.func.str.len().mod(2).to_frame("prediction"), resamples=0)
    latex = result.to_latex(name="parity")
    assert ".jsonl" not in latex
    assert all(words in latex for words in ("on the data.", "your detector", r"\label{tab:parity:paper}"))


def test_the_command_gives_the_same_json_with_no_node_on_the_path(example):
    data, predictions = example / "test.jsonl", example / "a.test.txt"
    command = [sys.executable, "-c", "from vulnassay_command import main; main()", "evaluate", predictions]
    env = {"PATH": "", "PYTHONPATH": str(DIST.parents[2])}
    printed = subprocess.check_output([*command, "--data", data, "--json"], env=env)
    assert json.loads(printed)["intervals"] == vulnassay.evaluate(data, predictions).intervals


def test_a_warning_points_at_the_call(example):
    frame = pd.read_json(example / "test_paired.jsonl", lines=True)
    with pytest.warns(vulnassay.DataWarning, match="pair") as caught:
        vulnassay.evaluate(frame, example / "a.test_paired.txt", resamples=0)
    assert caught[0].filename == __file__


def test_progress_is_a_bar_unless_it_is_asked_for(example, capsys, monkeypatch):
    monkeypatch.setattr("vulnassay._progress.SECONDS_BEFORE_A_BAR", 0)
    events = []
    vulnassay.study(example, model="lines", out="asked", on_progress=events.append)
    assert capsys.readouterr().err == ""
    assert any(event["type"] == "progress" for event in events)
    vulnassay.study(example, model="lines", out="shown")
    assert "%|" in capsys.readouterr().err


def test_checks_a_papers_figures_from_a_dict_or_a_table():
    figures = {"precision": "0.600", "recall": "0.750"}
    for given in (figures, pd.DataFrame([figures])):
        result = vulnassay.reported(given, rows=100, vulnerable=20)
        assert result.confusions == [{"tp": 15, "fp": 10, "fn": 5, "tn": 70}]
        assert "flag-everything" in repr(result)
