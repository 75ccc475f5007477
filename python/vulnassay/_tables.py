"""Tables in memory go to the library as temporary files, so that its one reader gives their columns their meaning."""

from __future__ import annotations

import json
import math
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from ._arrays import as_numpy, is_array
from ._duck import attribute, has, invoke
from ._errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Records: TypeAlias = Iterable[Mapping[str, object]]

# Captions call a table by its file's name, so these files get the words that stand for arrays.
_CAPTION_NAMES = {"data": "the data", "predictions": "your detector"}

_FILE_NAME = re.compile(r"\S+\.[a-z]+(#.*)?")


def _of_pandas(frame: pd.DataFrame) -> Records:
    # An index is a column only if it has a name, such as `idx`. Any other counts the rows of some earlier table.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    if not frame.columns.is_unique:
        raise InputError(f"The DataFrame has two columns called {frame.columns[frame.columns.duplicated()][0]!r}.")
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return (dict(zip(map(str, frame.columns), row, strict=True)) for row in rows)


def check_class_order(name: str, feature: object) -> None:
    """Refuses a `ClassLabel` whose names say that 0 is vulnerable, since its numbers say the opposite."""
    names = cast("list[object]", attribute(feature, "names") or [])
    if len(names) != 2:
        return
    from ._functions import read_data_file

    rows = [{"func": f"int f{number}();", "label": own} for number, own in enumerate(names)]
    try:
        first = read_data_file(rows, on_progress=lambda _: None).rows[0]
    except InputError:
        return
    if first["label"] == 1:
        raise InputError(
            f"In {name}, class 0 is called {names[0]!r} and class 1 {names[1]!r}, but here 1 means vulnerable. If the "
            "numbers are right, cast the column to Value('int64'). If the names are, put 1 - label in its place."
        )


def _of_hugging_face(dataset: object) -> Iterator[Mapping[str, object]]:
    """A class goes by its name, so that one which the reader does not know is refused."""
    features = cast("Mapping[str, object] | None", attribute(dataset, "features")) or {}
    classes = {column: attribute(feature, "names") for column, feature in features.items() if has(feature, "int2str")}
    for column in classes:
        check_class_order(f"the column {column}", features[column])
    for batch in cast("Iterable[object]", invoke(invoke(dataset, "with_format", "arrow"), "iter", 1000)):
        for record in cast("list[dict[str, object]]", invoke(batch, "to_pylist")):
            for column, names in classes.items():
                record[column] = dict(enumerate(cast("list[str]", names))).get(cast(int, record[column]))
            yield record


def records_of(value: object) -> Records | None:
    """The rows of a table of pandas, Hugging Face, Polars or Arrow. None for anything else."""
    if has(value, "itertuples"):
        return _of_pandas(cast("pd.DataFrame", value))
    if has(value, "with_format") and not isinstance(value, Mapping):
        return _of_hugging_face(value)
    if has(value, "to_dicts"):
        return cast(Records, invoke(value, "to_dicts"))
    return cast(Records, invoke(value, "to_pylist")) if has(value, "num_columns") else None


def words_of(value: object, may_be_paths: bool) -> list[object] | None:
    """The cells of one column that holds text. A list that `may_be_paths` is those if any cell names a file."""
    if isinstance(value, list | tuple):
        texts = [cell for cell in value if isinstance(cell, str)]
        is_paths = may_be_paths and any(_FILE_NAME.fullmatch(text) or os.path.exists(text) for text in texts)
        return list(value) if texts and not is_paths else None
    array = as_numpy(value) if is_array(value) and records_of(value) is None else None
    return list(array) if array is not None and array.dtype == object and array.ndim == 1 else None


def _cell(value: object) -> object:
    if isinstance(value, float):
        # The reader refuses an infinite score by its name.
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): _cell(own) for key, own in value.items()}
    if isinstance(value, list | tuple | set):
        return [_cell(item) for item in value]
    if has(value, "tolist"):
        return _cell(invoke(value, "tolist"))
    if has(value, "isoformat"):
        return invoke(value, "isoformat")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _write(path: Path, records: Records) -> str:
    with path.open("x") as file:
        file.writelines(json.dumps(_cell(record)) + "\n" for record in records)
    return str(path)


def _file_name(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_")


class TableFiles:
    """The files of one call. Only its user can read them."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def __bool__(self) -> bool:
        return self._folder is not None

    def _new_path(self, name: str, extension: str = "") -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="vulnassay-")
        own = Path(self._folder.name, str(len(os.listdir(self._folder.name)) + 1))
        own.mkdir()
        return own / (_file_name(name) + extension)

    def write_table(self, name: str, records: Records) -> str:
        path = self._new_path(name, ".jsonl")
        return _write(path.with_name(_CAPTION_NAMES.get(name, path.name)), records)

    def write_splits(self, name: str, splits: Mapping[str, Records]) -> str:
        folder = self._new_path(name)
        folder.mkdir()
        for split, records in splits.items():
            _write(folder / f"{_file_name(split)}.jsonl", records)
        return str(folder)

    def write_result(self, name: str, result: Mapping[str, object]) -> str:
        return _write(self._new_path(name, ".json"), [result])

    def without_folder(self, message: str) -> str:
        return re.sub(re.escape(self._folder.name) + r"/\d+/", "", message) if self._folder else message

    def delete(self) -> None:
        if self._folder:
            self._folder.cleanup()
