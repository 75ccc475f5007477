"""Python's values as the library's arguments, checked against the function's schema."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, cast

from ._arrays import as_numpy, is_array, one_run
from ._detectors import RunningDetector, is_model
from ._duck import attribute, has, invoke
from ._errors import InputError
from ._messages import MARK, Fields
from ._remote import Remote
from ._result import Result, with_marks
from ._row_order import has_own_ids
from ._schema import Schema, branches, camel_case, definitions, keys_of, kinds_of, snake_case
from ._shorthands import library_predictions, with_list_of_detectors
from ._tables import Records, TableFiles, check_class_order, records_of, words_of

if TYPE_CHECKING:
    import pandas as pd

_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", type(None): "null"}
_WORDS = {"string": "text or a path", "number": "a number", "boolean": "True or False", "null": "None"}
_WORDS |= {"array": "a list", "object": "a dict", "Detector": "a detector", "Object": "a Remote"}
_PROGRESS = {MARK: "progress"}


def _made_by(function: str, source: object, options: Fields, path: list[str]) -> Fields:
    """Stands for a part of what that function gives, which then need not come to Python and go back."""
    return {MARK: "made", "call": {"name": function, "arguments": [source, options]}, "path": path}


def _item_schema(schema: Schema) -> Schema:
    """What the items may be, where a list is given."""
    return {"anyOf": [form["items"] for form in branches(schema) if "items" in form and "x-type" not in form]}


class Arguments:
    """The arguments of one call, with the files that its tables were written to."""

    def __init__(self, function: str) -> None:
        self.schema = definitions()[f"{function}.arguments"]
        self.files = TableFiles()
        self._given: Fields = {}
        self._read: Fields = {}

    def convert(self, given: Fields) -> list[object]:
        given = {key: value for key, value in given.items() if value is not None}
        properties, positional = self.schema["properties"], self.schema["x-positional"]
        if "detectors" in properties:
            given = with_list_of_detectors(given, "predictions" in properties)
        if "read" in given:
            self._read = self._fields(given.pop("read"), properties.get("read", {"$ref": "ReadOptions"}), "read")
        self._given = given
        values = {key: self._value(value, properties[key], snake_case(key)) for key, value in given.items()}
        values |= {"onProgress": _PROGRESS, **({"read": self._read} if self._read else {})}
        leading = [values.pop(key, None) for key in positional]
        return [*leading, values] if self.schema.get("x-options") else leading

    def _value(self, value: object, schema: Schema, name: str) -> object:
        """What came from the library goes back as it is, a table goes by a file, and the rest as plain values."""
        kinds = kinds_of(schema)
        if isinstance(value, Remote) and kinds & {"Detector", "Object"}:
            return value
        if is_model(value) and "Detector" in kinds:
            return RunningDetector(value)
        if "Predictions" in kinds and library_predictions(value):
            return with_marks(library_predictions(value))
        if isinstance(value, Result) and kinds == {"string"}:
            return self.files.write_result(name, value)
        if not kinds or ("object" in kinds and self._is_stored(value, name)):
            return with_marks(value)
        if "ClassScores" in kinds:
            value = self._in_order(value, name, can_match_ids="string" in kinds)
        return self._by_file(value, schema, name) or self._plain(value, schema, name)

    def _by_file(self, value: object, schema: Schema, name: str) -> Fields | str | None:
        """A table's file, or the call that reads it where the function takes loaded rows. None for anything else."""
        kinds = kinds_of(schema)
        if "Dataset" in kinds:
            options = {**(self._read if name == "dataset" else {}), "onProgress": _PROGRESS}
            return _made_by("loadDataset", self._value(value, {"type": "string"}, name), options, [])
        if "LabelledRow" in kinds_of(_item_schema(schema)) and (path := self._file(value, schema, name)):
            return _made_by("readDataFile", path, {}, ["rows"])
        return self._file(value, schema, name) if "string" in kinds else None

    def _plain(self, value: object, schema: Schema, name: str) -> object:
        kinds, items = kinds_of(schema), _item_schema(schema)
        if kinds & {"ArrayLike", "Float64Array", "Uint8Array"} and is_array(value):
            check_class_order(name, attribute(value, "features") if not has(value, "iloc") else None)
            return one_run(as_numpy(value), name, takes_classes="ClassScores" in kinds)
        if isinstance(value, Mapping) and "object" in kinds:
            return self._fields(value, schema, name)
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        value = invoke(value, "tolist") if has(value, "tolist") else value
        takes_one_array = "ArrayLike" in kinds and "ArrayLike" not in kinds_of(items)
        if takes_one_array and isinstance(value, list | tuple) and is_array(value[0]):
            raise InputError(f"{name} takes one array of numbers. Join batches first, as with numpy.concatenate.")
        if items["anyOf"] and isinstance(value, Sequence) and not isinstance(value, str):
            return [self._value(item, items, f"{name}[{place}]") for place, item in enumerate(value)]
        return self._scalar(value, schema, name)

    def _is_stored(self, value: object, name: str) -> bool:
        """Whether it came from the library, also by way of a file, so that its keys are no options to check."""
        if isinstance(value, Result) or not isinstance(value, Mapping):
            return isinstance(value, Result)
        is_positional = camel_case(re.sub(r"\[.*", "", name)) in self.schema["x-positional"]
        return "splits" in value if name in ("dataset", "against") else is_positional

    def _in_order(self, predictions: object, name: str, can_match_ids: bool) -> object:
        """A series with ids of its own becomes a table, which the library matches by them."""
        rows = self._given.get("validData") if "valid" in name else self._given.get("data", self._given.get("labels"))
        holds_truth = rows is None and has(predictions, "itertuples")
        if holds_truth or not has_own_ids(name, predictions, rows):
            return predictions
        if not can_match_ids:
            raise InputError(
                f"{name} has ids in its index, and only `evaluate` matches by id. For position, use .values."
            )
        if has(predictions, "itertuples"):
            return predictions
        return cast("pd.Series[float]", predictions).rename("prediction").rename_axis("idx").reset_index()

    def _scalar(self, value: object, schema: Schema, name: str) -> object:
        forms = branches(schema)
        choices = [choice for form in forms for choice in form.get("enum", [])]
        kind = _JSON_TYPES.get(type(value))
        is_finite = not isinstance(value, float) or math.isfinite(value)
        if kind and is_finite and (value in choices or kind in kinds_of(schema)):
            return int(value) if isinstance(value, bool) and {"enum": [0, 1]} in forms else value
        allowed = [*map(repr, choices), *(words for own, words in _WORDS.items() if own in kinds_of(schema))]
        found = repr(value) if kind else f"a {type(value).__name__}"
        is_misplaced = is_model(value) and "detectors" in self.schema["properties"]
        advice = " A detector of your own goes in detectors=[…]." if is_misplaced else ""
        raise InputError(f"{name} takes {' or '.join(allowed)}, and not {found}.{advice}")

    def _fields(self, given: object, schema: Schema, name: str) -> Fields:
        if not isinstance(given, Mapping):
            raise InputError(f"{name} takes a dict, and not {given!r}.")
        forms, fields = branches(schema), {}
        if any_key := [form["additionalProperties"] for form in forms if "additionalProperties" in form]:
            return {key: self._value(own, {"anyOf": any_key}, f"{name}[{key!r}]") for key, own in given.items()}
        for key, value in given.items():
            own = camel_case(str(key))
            choices = [form["properties"][own] for form in forms if own in form.get("properties", {})]
            if not choices:
                raise self._unknown_key(key, schema, name)
            if value is not None:
                fields[own] = self._value(value, {"anyOf": choices}, f"{name}.{snake_case(own)}")
        return fields

    def _unknown_key(self, key: object, schema: Schema, name: str) -> InputError:
        known = list(map(snake_case, keys_of(schema)))
        advice = f"Did you mean {' or '.join(get_close_matches(str(key), known, 1) or known)}?"
        if camel_case(str(key)) in self.schema["properties"]:
            advice = f"Give it to the function itself, as {key}=…."
        elif "ArrayLike" in kinds_of(schema) and not get_close_matches(str(key), known):
            advice = "Give rows as a table, such as a DataFrame."
        return InputError(f"{name} has no key {key!r}. {advice}")

    def _file(self, value: object, schema: Schema, name: str) -> str | None:
        """The file that a table was written to, or the folder for a dict of splits."""
        if isinstance(value, Mapping) and value and "object" not in kinds_of(schema):
            splits = {str(split): self._records(table, schema, name) for split, table in value.items()}
            return (
                None if None in splits.values() else self.files.write_splits(name, cast("dict[str, Records]", splits))
            )
        records = self._records(value, schema, name)
        return None if records is None else self.files.write_table(name, records)

    def _records(self, value: object, schema: Schema, name: str) -> Records | None:
        kinds = kinds_of(schema)
        if "ArrayLike" in kinds and is_array(value) and has(value, "itertuples"):
            # A frame that was made from an array has no names to read.
            is_unnamed = all(isinstance(column, int) for column in cast("pd.DataFrame", value).columns)
            return None if is_unnamed else records_of(value)
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            items = [form["items"] for form in branches(schema) if "items" in form]
            is_native = any(value[0].keys() <= keys_of(item).keys() for item in items)
            return None if is_native else cast(Records, value)
        column = "prediction" if "ClassScores" in kinds else "label" if "ArrayLike" in kinds else "func"
        if (column != "func" or name == "data") and (words := words_of(value, may_be_paths=column == "prediction")):
            return ({column: word} for word in words)
        return records_of(value)
