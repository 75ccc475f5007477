import re
import subprocess
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_notebook_goes_from_arrays_to_the_table():
    notebook = nbformat.read(ROOT / "docs" / "guides" / "python.ipynb", as_version=4)
    NotebookClient(notebook).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output["data"]["text/html"] for output in outputs if "text/html" in output.get("data", {})]
    assert any("baseline (length)" in page and "random forest" in page for page in pages)
    assert any(Path("judged/tables/paper.tex").read_text() in output.get("text", "") for output in outputs)


@pytest.mark.parametrize("page", ["README.md", "docs/guides/python.md"])
def test_the_code_on_a_page_runs(page, arrays, capsys):
    blocks = re.findall(r"^```python\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    exec("\n".join(blocks), dict(zip(["y_true", "y_score"], arrays, strict=True)))
    assert r"\begin{table}" in capsys.readouterr().out


def test_the_pandas_guide_reads_what_its_commands_write(capsys):
    text = (ROOT / "docs" / "guides" / "pandas.md").read_text()
    commands, code = (
        re.findall(rf"^```{kind}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL) for kind in ["sh", "python"]
    )
    subprocess.run(["/bin/sh", "-ec", "".join(commands)], check=True)
    names = {}
    exec("\n".join(code), names)
    assert "not-better-than-baseline" in capsys.readouterr().out
    assert len(names["leaked"].query("file == 'test.jsonl'")) == 56  # The example plants that many copies.
