from __future__ import annotations

import reprlib
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, TypedDict, cast

from ._messages import MARK
from ._schema import camel_case, snake_case

if TYPE_CHECKING:
    import pandas as pd


class TableValues(TypedDict):
    name: str
    columns: list[str]
    rows: list[list[object]]


class View(TypedDict):
    text: str
    html: str
    tables: list[TableValues]


class JudgedData(dict[str, object]):
    """A judgement's `data`. It carries the rows behind the figures, unread, for when the judgement is written."""

    rows: object


def with_marks(value: object) -> object:
    """A result or a part of one, as the child takes it back."""
    if isinstance(value, JudgedData):
        return {MARK: "judged", "data": dict(value), "rows": value.rows}
    if isinstance(value, dict):
        return {key: with_marks(own) for key, own in value.items()}
    return [with_marks(item) for item in value] if isinstance(value, list) else value


_brief = reprlib.Repr()
_brief.maxlevel, _brief.maxdict, _brief.maxstring = 3, 40, 80


class Result(dict[str, object]):
    """A dict with the library's JSON. Each of its own keys is also an attribute, in snake case."""

    _view: View | None = None
    _advice = ""

    # A type checker goes by each result's own class, and would take any name if it saw this.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if camel_case(name) in self:
                return self[camel_case(name)]
            raise AttributeError(f"This result has no {name!r}. It has {', '.join(map(snake_case, self))}.")

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *map(snake_case, self)]

    def __repr__(self) -> str:
        return self._view["text"] + self._advice if self._view else _brief.repr(dict(self))

    def _repr_html_(self) -> str | None:
        return f"{self._view['html']}<p>{escape(self._advice)}</p>" if self._view else None

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table of the report by its name, with unrounded values and rates as fractions."""
        import pandas as pd

        tables: dict[str, pd.DataFrame] = {}
        for table in self._view["tables"] if self._view else []:
            tables.setdefault(table["name"], pd.DataFrame(table["rows"], columns=table["columns"]))
        return tables

    @property
    def table(self) -> pd.DataFrame:
        """The table to quote in a paper. For a result that judges no detector, the first of `tables`."""
        tables = self.tables
        if not tables:
            raise AttributeError("table")
        return tables.get("paper", next(iter(tables.values())))

    def to_latex(self, columns: Sequence[str] | None = None, *, set: str | None = None, name: str | None = None) -> str:
        """The paper's table. `columns` are metrics by their JSON names, and `set` is one of several test sets.

        With a `name` its label is `tab:NAME:paper`, so that one paper can hold several such tables.
        """
        return self._formatted("latex", columns=columns, set=set, name=name)

    def to_markdown(self, columns: Sequence[str] | None = None, *, set: str | None = None) -> str:
        """The table that `to_latex` gives, as Markdown."""
        return self._formatted("markdown", columns=columns, set=set)

    def _formatted(self, format: str, **options: object) -> str:
        from ._calls import call

        return cast(str, call("formatTable", {"result": self, "format": format, **options}))
