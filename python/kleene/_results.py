"""The bindings' answers as tables, and tables as Parquet."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import objects
from ._batch import Batch, parse_rules
from ._errors import Error, InputError
from ._ids import Ids
from ._table import Lists, Maker, NodeIds, Table, repeated

_TOP = 2


def result(ids: Ids, batch: Batch, answer: _core.Answer) -> Table | int:
    counts = answer["counts"]
    if batch.output == "rows":
        return rows(ids, batch, answer)
    if batch.output == "count":
        return int(counts[0])
    if batch.output == "per_node":
        nodes = np.flatnonzero(counts).astype(np.uint32)
        return Table({"node": NodeIds(ids, nodes), "queries": counts[nodes]}, len(nodes))
    columns: dict[str, NDArray[Any] | Maker] = {
        "query": (lambda n: _names(batch, range(n)))
        if batch.queries
        else NodeIds(ids, batch.sources),
        "reached": counts,
    }
    if "sum" in answer:
        columns["sum"], columns["max"] = answer["sum"], answer["max"]
    return Table(columns, len(counts))


def as_table(answer: Table | int) -> Table:
    return Table({"count": np.array([answer])}, 1) if isinstance(answer, int) else answer


def rows(ids: Ids, batch: Batch, answer: _core.Answer) -> Table:
    nodes, queries, runs = answer["nodes"], answer["queries"], answer["counts"]

    def names(count: int) -> NDArray[Any]:
        return repeated(_names(batch, queries[:count].tolist()), runs, count)

    columns: dict[str, NDArray[Any] | Maker] = {
        "query": names if batch.queries else NodeIds(ids, batch.sources[queries], runs),
        "node": NodeIds(ids, nodes),
    }
    if "values" in answer:
        columns["value"] = answer["values"]
    if batch.paths:
        _add_paths(columns, ids, answer)
    if batch.kind == "rules":
        _add_states(columns, batch, answer)
    return Table(columns, len(nodes))


def _names(batch: Batch, places: Iterable[int]) -> NDArray[Any]:
    names = [batch.queries[place][0] for place in places]
    if isinstance(batch.queries[0][0], str):
        return objects(names)
    return np.array(names) if names else np.empty(0, np.int64)


def _add_paths(columns: dict[str, NDArray[Any] | Maker], ids: Ids, answer: _core.Answer) -> None:
    nodes, edges, sizes = answer["path_nodes"], answer["path_edges"], answer["path_sizes"]

    def backwards(count: int) -> NDArray[np.bool_]:
        tails = np.delete(nodes, (sizes + 1).cumsum() - 1)
        return ids.graph.backwards(tails[:count], edges[:count])

    columns["path"] = Lists(sizes + 1, lambda n: ids.of(nodes[:n]))
    columns["edges"] = Lists(sizes, lambda n: edges[:n])
    columns["backwards"] = Lists(sizes, backwards)
    if ids.graph.label_count:
        columns["labels"] = Lists(sizes, lambda n: ids.label_names.take(answer["path_labels"][:n]))


def _add_states(
    columns: dict[str, NDArray[Any] | Maker], batch: Batch, answer: _core.Answer
) -> None:
    """Whether a column is masked follows from the rules alone, and not from the answer."""
    assert batch.program is not None
    states = parse_rules(batch.program.text, batch.program.name).states()
    for place, (name, kind, flat) in enumerate(states):
        values, marks = answer[f"values{place}"], answer[f"marks{place}"]
        if kind in ("bool", "bits"):
            values = values != 0 if kind == "bool" else values.view(np.uint64)
        added = {name: np.ma.array(values, mask=marks != 0) if flat or len(states) > 1 else values}
        if flat:
            added[f"{name}_top"] = marks == _TOP
        if taken := added.keys() & columns.keys():
            raise InputError(f"a table cannot have two columns {taken.pop()!r}: rename the state")
        columns.update(added)


def write_parquet(tables: Iterable[Table], path: str) -> None:
    """There is at least one table. An earlier file is replaced only once the new one is whole."""
    import pyarrow.parquet as pq

    path = os.path.realpath(path)
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"cannot write {path}: it is not a regular file")
    # Readers of a folder of parts skip names that start with a dot.
    partial = os.path.join(os.path.dirname(path), f".{uuid.uuid4().hex}.part")
    try:
        pieces = map(Table.to_arrow, tables)
        first = next(pieces)
        with pq.ParquetWriter(partial, first.schema) as writer:
            with suppress(FileNotFoundError):
                os.chmod(partial, os.stat(path).st_mode)
            writer.write_table(first)
            for piece in pieces:
                writer.write_table(piece)
        os.replace(partial, path)
    except Error:
        raise
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot write {path}: {cause}") from None
    finally:
        with suppress(OSError):
            os.remove(partial)
