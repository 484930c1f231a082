"""Graphs from other libraries' structures. No loop here runs bytecode for each edge."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from operator import index, methodcaller
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Column, as_array, name_column, objects, value_column
from ._errors import InputError
from ._ids import Ids


class EdgeTable(NamedTuple):
    """The library's `TableColumns`. The bindings read these fields by their places."""

    sources: Column
    targets: Column
    nodes: Column | int | None = None
    by_place: bool = False
    numeric_order: bool = False
    undirected: bool = False
    weights: Column | None = None
    weight_name: str = "weight"
    weight_fault: str = ""
    labels: Column | None = None
    attributes: Sequence[tuple[str, Column]] = ()


def _build(table: EdgeTable) -> Ids:
    as_text = tuple in (type(table.sources), type(table.targets), type(table.nodes))
    return Ids(_core.from_table(table), as_text)


def _declared(nodes: Any) -> Column | int | None:
    if not isinstance(nodes, int | np.integer):
        return None if nodes is None else name_column(nodes, "nodes")
    if not 0 <= nodes < 2**63:
        raise InputError(f"{nodes} is no count of nodes")
    return index(nodes)


def _weights(values: Any, what: str) -> Column | None:
    return None if values is None else value_column(values, what, weights=True)


def from_edges(
    sources: Any,
    targets: Any,
    weights: Any,
    labels: Any,
    nodes: Any,
    attributes: Mapping[str, Any] | None,
    undirected: bool,
) -> Ids:
    named = (attributes or {}).items()
    ends = name_column(sources, "sources"), name_column(targets, "targets")
    return _build(
        EdgeTable(
            *ends,
            _declared(nodes),
            numeric_order=tuple not in map(type, ends),
            undirected=bool(undirected),
            weights=_weights(weights, "weights"),
            labels=None if labels is None else name_column(labels, "labels"),
            attributes=[(name, value_column(values, name)) for name, values in named],
        )
    )


def from_frame(
    names: Sequence[Any],
    column_at: Callable[[int], Any],
    *,
    source: Any = None,
    target: Any = None,
    weight: Any = None,
    label: Any = None,
    attributes: Iterable[Any] | None = None,
    nodes: Any = None,
    undirected: bool = False,
) -> Ids:
    """Columns that are not named here get the roles that they would have in a file."""

    def place(name: Any) -> int:
        if name not in names:
            raise InputError(f"there is no column {name!r}: the table has {list(names)}")
        return names.index(name)

    def chosen(name: Any, found: int | None) -> int | None:
        return found if name is None else None if name is False else place(name)

    def read(column: int, convert: Callable[[Any, str], Any]) -> Any:
        return convert(column_at(column), f"column {names[column]!r}")

    if (source is None) != (target is None):
        raise InputError("give both source= and target=, or neither")
    texts = list(map(str, names))
    roles = _core.find_roles(texts, None if source is None else (place(source), place(target)))
    if roles is None:
        raise InputError(
            f"which of the columns {list(names)} are the ends? Give source= and target="
        )
    start, end, found_weight, found_label, renamed, doubt = roles
    weights, labels = chosen(weight, found_weight), chosen(label, found_label)

    others = []
    for column in range(len(names)) if attributes is None else map(place, attributes):
        if attributes is None and column in (start, end, weights, labels):
            continue
        try:
            others.append((renamed.get(column, texts[column]), read(column, value_column)))
        except InputError:
            # Rules could not use lists or geometries, and nobody has asked for them.
            if attributes is not None:
                raise
    return _build(
        EdgeTable(
            read(start, name_column),
            read(end, name_column),
            _declared(nodes),
            undirected=bool(undirected),
            weights=None if weights is None else read(weights, _weights),
            weight_name="weight" if weights is None else texts[weights],
            weight_fault=f"{doubt.partition(':')[0]}: give weight="
            if doubt and weight is None
            else "",
            labels=None if labels is None else read(labels, name_column),
            attributes=others,
        )
    )


def from_scipy(matrix: Any, weighted: bool, borrow: bool = False) -> Ids:
    """With `borrow`, the graph reads the matrix in place, so it must not change meanwhile."""
    if not hasattr(matrix, "tocsr"):
        raise InputError(f"expected a SciPy sparse matrix, not {type(matrix).__name__}")
    shape, layout = matrix.shape, matrix.format
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"the matrix must be square, not {shape}")
    if layout == "coo":
        # Converting it would add parallel edges up.
        weights = matrix.data if weighted else None
        return from_edges(matrix.row, matrix.col, weights, None, shape[0], None, False)
    if layout != "csr":
        matrix = matrix.tocsr(copy=True)
    if layout in ("bsr", "dia"):
        # Their zeros fill blocks and diagonals, and are no edges.
        matrix.eliminate_zeros()

    offsets = np.ascontiguousarray(as_array(matrix.indptr))
    targets = np.ascontiguousarray(as_array(matrix.indices)[: offsets.item(-1)])
    if targets.itemsize == 8:
        # What is out of range must stay so.
        narrow = np.empty(len(targets), np.int32)
        targets = targets.clip(-1, 2**31 - 1, out=narrow, casting="unsafe")
    weights = _weights(matrix.data[: len(targets)], "weights") if weighted else None
    if isinstance(weights, np.ndarray) and weights.itemsize == 4:
        weights = weights.astype(np.int64)
    ids = Ids(_core.from_csr(offsets, targets, weights, borrow))
    if borrow:
        ids.borrowed = (offsets, targets, weights)
    return ids


def from_networkx(graph: Any, weight: Any, label: Any, attributes: Iterable[Any]) -> Ids:
    nodes = list(graph)
    places = dict(zip(nodes, range(len(nodes)), strict=True))
    neighbours = list(dict(graph.adjacency()).values())
    sources = np.repeat(np.arange(len(nodes), dtype=np.int32), list(map(len, neighbours)) or 0)
    heads = map(places.__getitem__, chain.from_iterable(neighbours))
    targets = np.fromiter(heads, np.int32, len(sources))
    data = objects(list(chain.from_iterable(map(methodcaller("values"), neighbours))))
    if not graph.is_directed():
        # Each edge once, in the order of `graph.edges`.
        first = sources <= targets
        sources, targets, data = sources[first], targets[first], data[first]
    if graph.is_multigraph():
        parallels = np.fromiter(map(len, data), np.intp, len(data))
        sources, targets = sources.repeat(parallels), targets.repeat(parallels)
        data = objects(list(chain.from_iterable(map(methodcaller("values"), data))))

    def values(name: Any, default: Any = None) -> list[Any]:
        return list(map(methodcaller("get", name, default), data))

    def has(name: Any) -> bool:
        return name is not None and any(map(methodcaller("__contains__", name), data))

    types = set(map(type, nodes))
    plain = types <= {str} or (types <= {int} and max(map(abs, nodes)) < 2**63)
    names = nodes if plain else list(map(str, nodes))
    ids = _build(
        EdgeTable(
            sources,
            targets,
            name_column(names, "nodes") if plain or len(set(names)) == len(names) else len(nodes),
            by_place=True,
            undirected=not graph.is_directed(),
            weights=_weights(values(weight, 1), str(weight)) if has(weight) else None,
            weight_name=str(weight or "weight"),
            labels=name_column(values(label, ""), str(label)) if has(label) else None,
            attributes=[(name, value_column(values(name), name)) for name in attributes],
        )
    )
    return ids if plain else Ids(ids.graph, given=objects(nodes))
