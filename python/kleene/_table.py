from __future__ import annotations

from collections.abc import Callable, Iterator
from html import escape
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._drawing import Walk, draw_paths, shown
from ._errors import InputError

if TYPE_CHECKING:
    import pandas
    import pyarrow

    from ._core import Nodes
    from ._ids import Ids

#: Makes the first so many items of a column.
Maker: TypeAlias = Callable[[int], NDArray[Any]]

_SHOWN_ROWS = 20
_DRAWN_PATHS = 50
_WIDEST_CELL = 80


class NodeIds:
    """The maker of a column of ids, each of which may stand for a run of rows."""

    __slots__ = ("_ids", "_nodes", "_runs")

    def __init__(self, ids: Ids, nodes: Nodes, runs: NDArray[np.int64] | None = None) -> None:
        self._ids, self._nodes, self._runs = ids, nodes, runs

    def __call__(self, count: int) -> NDArray[Any]:
        ids = self._ids.of(self._nodes[:count])
        return ids if self._runs is None else repeated(ids, self._runs, count)

    def to_arrow(self) -> Any:
        nodes = self._nodes if self._runs is None else self._nodes.repeat(self._runs)
        return self._ids.in_arrow(nodes)


def repeated(items: NDArray[Any], runs: NDArray[np.int64], count: int) -> NDArray[Any]:
    """The first `count` rows of runs that are not empty."""
    runs = runs[: len(items)]
    if count < runs.sum():
        runs = np.diff(np.minimum(runs.cumsum(), count), prepend=0)
    return items.repeat(runs)


class Lists:
    """The maker of a column of lists, which lie end to end in what `flat` makes."""

    __slots__ = ("_flat", "_sizes")

    def __init__(self, sizes: NDArray[np.int64], flat: Maker) -> None:
        self._sizes, self._flat = sizes, flat

    def __call__(self, count: int) -> NDArray[np.object_]:
        ends = list(accumulate(self._sizes[:count].tolist(), initial=0))
        flat = self._flat(ends[-1]).tolist()
        return np.fromiter(map(flat.__getitem__, map(slice, ends, ends[1:])), object, count)

    def to_arrow(self, kind: pyarrow.DataType) -> pyarrow.Array:
        """Without a Python list for each row."""
        import pyarrow as pa

        ends = np.concatenate([[0], self._sizes.cumsum()])
        return pa.ListArray.from_arrays(ends, pa.array(self._flat(int(ends[-1])), kind))


class Table:
    """Named NumPy columns of one length: `table["node"]` is an array.

    Ids are int64, or objects if they are not integers. A column is made when it is first read.
    """

    __module__ = "kleene"
    __slots__ = ("_columns", "_length")

    def __init__(self, columns: dict[str, NDArray[Any] | Maker], length: int) -> None:
        self._columns = columns
        self._length = length

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._columns)

    def keys(self) -> list[str]:
        """The same, so that `dict(table)` works."""
        return self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            raise KeyError(f"no column {name!r}: the table has {', '.join(self._columns)}")
        column = self._columns[name]
        if not isinstance(column, np.ndarray):
            column = self._columns[name] = column(self._length)
        return column

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (dict(self), self._length)

    def head(self, rows: int = 10) -> Table:
        """The first rows."""
        rows = max(0, min(rows, self._length))
        return Table(
            {
                name: column[:rows] if isinstance(column, np.ndarray) else column(rows)
                for name, column in self._columns.items()
            },
            rows,
        )

    def to_pandas(self) -> pandas.DataFrame:
        """A DataFrame that shares the numeric columns. Masked values become `pandas.NA`."""
        import pandas

        def convert(column: NDArray[Any]) -> Any:
            if not isinstance(column, np.ma.MaskedArray):
                return column
            nullable = pandas.array(column.data)
            nullable[np.ma.getmaskarray(column)] = pandas.NA
            return nullable

        return pandas.DataFrame({name: convert(self[name]) for name in self}, copy=False)

    def to_arrow(self) -> pyarrow.Table:
        """An Arrow table that shares the numeric columns."""
        import pyarrow as pa

        # The types must not depend on the rows, or the parts of one answer would differ.
        arrays: dict[str, Any] = {}
        items = {"path": None, "edges": pa.int64(), "backwards": pa.bool_(), "labels": pa.string()}
        for name, column in self._columns.items():
            if isinstance(column, Lists):
                arrays[name] = column.to_arrow(items[name] or arrays["node"].type)
            elif isinstance(column, NodeIds) and self._length:
                arrays[name] = column.to_arrow()
            elif self[name].dtype != object:
                arrays[name] = pa.array(self[name])
            elif name in items:
                arrays[name] = pa.array(self[name], pa.list_(items[name] or arrays["node"].type))
            else:
                arrays[name] = pa.array(self[name], None if self._length else pa.string())
        return pa.table(arrays)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def to_svg(self, paths: int = _DRAWN_PATHS) -> str:
        """A picture of the first so many witnesses. Sources are boxes, reported nodes bold."""
        if not self._has_paths():
            raise InputError("there are no witnesses to draw: ask with paths=True")
        return draw_paths(self.head(paths)._walks())

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in cells]
        lines = [
            "  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*cells, strict=True)
        ]
        if self._length > _SHOWN_ROWS:
            lines.append(f"... {self._length:,} rows")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        header, *rows = zip(*self._cells(), strict=True)
        lines = ["".join(f"<th>{escape(cell)}</th>" for cell in header)]
        lines += ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
        body = "".join(f"<tr>{line}</tr>" for line in lines)
        picture = f'<div style="overflow:auto">{self.to_svg()}</div>' if self._has_paths() else ""
        return f"{picture}<table>{body}</table><p>{self._length:,} rows</p>"

    def _has_paths(self) -> bool:
        return "path" in self._columns and self.head(0)["path"].dtype == object

    def _walks(self) -> list[Walk]:
        blank = [[""] * len(edges) for edges in self["edges"]]
        labels = self["labels"] if "labels" in self._columns else blank
        return list(map(Walk, self["path"], labels, self["backwards"]))

    def _cells(self) -> list[list[str]]:
        first = self.head(_SHOWN_ROWS)
        texts = {name: first[name].tolist() for name in first}
        if self._has_paths():
            texts["path"] = list(map(str, first._walks()))
            for name in ("edges", "backwards", "labels"):
                texts.pop(name, None)
        return [[name, *map(_cell, values)] for name, values in texts.items()]


def _cell(value: Any) -> str:
    return "-" if value is None else shown(value, _WIDEST_CELL)
