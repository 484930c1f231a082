"""A question with its ids looked up: plain data, which can be cut into shards and pickled."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Column, as_array, value_column
from ._errors import InputError
from ._ids import Ids

NO_NODES: _core.Nodes = np.empty(0, np.uint32)


class Restrictions(NamedTuple):
    to: _core.Nodes | None = None
    labels: NDArray[np.uint32] | None = None
    avoid: _core.Nodes | None = None
    cut: list[tuple[int, int, int | None]] | None = None
    limit: float | None = None
    pattern: str | None = None


class Query(NamedTuple):
    name: str | int
    seeds: _core.Nodes
    restrictions: Restrictions | None = None
    params: dict[str, float] | None = None


class Program(NamedTuple):
    """Rules or a grammar."""

    text: str
    name: str
    #: Each has a name, its nodes and their values.
    node_columns: Sequence[tuple[str, _core.Nodes, Column]] = ()


class Batch(NamedTuple):
    """The bindings read these fields, and those above, by their places."""

    kind: str
    output: str
    #: One of these two is empty.
    sources: _core.Nodes
    queries: Sequence[Query] = ()
    restrictions: Restrictions | None = None
    direction: str = "forward"
    paths: bool = False
    #: The shape, the topology and the passes.
    forced: tuple[str | None, str | None, dict[str, bool]] | None = None
    params: dict[str, float] | None = None
    max_rounds: int = 0
    program: Program | None = None

    @property
    def query_count(self) -> int:
        return len(self.sources) + len(self.queries)

    def shard(self, first: int, end: int) -> Batch:
        return self._replace(sources=self.sources[first:end], queries=self.queries[first:end])

    def job(self, graph: _core.Graph) -> _core.Job:
        return _core.Job(graph, self, self.compiled(graph))

    def compiled(self, graph: _core.Graph) -> _core.Rules | _core.Grammar | None:
        if self.program is None:
            return None
        text, name, columns = self.program
        if self.kind == "cfl":
            return parse_grammar(text, name)
        rules = parse_rules(text, name)
        return rules.with_nodes(graph.node_count, columns) if columns else rules


parse_rules = lru_cache(64)(_core.Rules)
parse_grammar = lru_cache(64)(_core.Grammar)


def restrictions(
    ids: Ids,
    to: Any = None,
    labels: Any = None,
    avoid: Any = None,
    cut: Any = None,
    limit: float | None = None,
    pattern: str | None = None,
) -> Restrictions:
    if labels is not None:
        names = [labels] if isinstance(labels, str | int) else labels
        labels = np.fromiter(map(ids.graph.label, names), np.uint32)
    return Restrictions(
        None if to is None else ids.nodes(to),
        labels,
        None if avoid is None else ids.nodes(avoid),
        None if cut is None else _cuts(ids, cut),
        limit,
        pattern,
    )


def _cuts(ids: Ids, cut: Any) -> list[tuple[int, int, int | None]]:
    edges = cut if type(cut) is list else as_array(cut).tolist()
    if not all(isinstance(edge, tuple | list) and len(edge) in (2, 3) for edge in edges):
        raise InputError("cut must list edges, each as (source, target) or (source, target, label)")
    ends = ids.nodes([end for edge in edges for end in edge[:2]]).tolist()
    labels = [ids.graph.label(edge[2]) if len(edge) == 3 else None for edge in edges]
    return list(zip(ends[::2], ends[1::2], labels, strict=True))


def queries(ids: Ids, given: Any, sources: _core.Nodes | None) -> list[Query]:
    """From mappings with the keys of a line of JSON Lines, or from a file of those."""
    if isinstance(given, str | os.PathLike):
        lines = ids.graph.read_queries(os.fsdecode(given))
        return [
            Query(name, seeds if len(seeds) else _shared(name, sources), Restrictions(*own), params)
            for name, seeds, own, params in lines
        ]
    return [_query(ids, place, line, sources) for place, line in enumerate(given)]


def _query(ids: Ids, place: int, line: Any, sources: _core.Nodes | None) -> Query:
    if not isinstance(line, Mapping):
        raise InputError(f"query {place} must be a dict, such as {{'from': [...]}}")
    own = dict(line)
    name, seeds, params = own.pop("name", place), own.pop("from", None), own.pop("params", None)
    if unknown := own.keys() - Restrictions._fields:
        known = ", ".join(("name", "from", *Restrictions._fields, "params"))
        raise InputError(f"query {name!r}: unknown key {unknown.pop()!r}; the keys are {known}")
    try:
        seeds = None if seeds is None else ids.nodes(seeds)
        barriers = restrictions(ids, **own) if own else None
    except InputError as error:
        raise InputError(f"query {name!r}: {error}") from None
    seeds = _shared(name, sources) if seeds is None else seeds
    return Query(_name(name), seeds, barriers, None if params is None else dict(params))


def _name(name: Any) -> str | int:
    return int(name) if isinstance(name, int | np.integer) else str(name)


def _shared(name: Any, sources: _core.Nodes | None) -> _core.Nodes:
    if sources is None:
        raise InputError(f"query {name!r} has no sources: give it 'from', or pass sources")
    return sources


def facts(ids: Ids, gen: Any, kill: Any) -> list[Query]:
    """Each as a query from the nodes that generate it, avoiding those that kill it."""

    def by_fact(given: Any) -> dict[Any, _core.Nodes]:
        if isinstance(given, str | os.PathLike):
            return dict(ids.graph.read_facts(os.fsdecode(given)))
        if not isinstance(given, Mapping):
            raise InputError("gen and kill must each map facts to their nodes, or name a file")
        return {fact: ids.nodes(nodes) for fact, nodes in given.items()}

    born, killed = by_fact(gen), by_fact({} if kill is None else kill)
    return [
        Query(_name(fact), born.get(fact, NO_NODES), Restrictions(avoid=killed.get(fact)))
        for fact in born | killed
    ]


def program(source: str | os.PathLike[str], name: str) -> Program:
    """A string that cannot be a program, having neither a blank nor an arrow, is a path too."""
    if isinstance(source, str):
        is_text = len(source.split(maxsplit=1)) != 1 or "->" in source
        if is_text and ("\n" in source or not os.path.isfile(source)):
            return Program(source, name)
    path = os.fsdecode(source)
    return Program(_core.read_text(path), path)


def node_columns(ids: Ids, given: Any) -> list[tuple[str, _core.Nodes, Column]]:
    named: Iterable[tuple[Any, Any]]
    if isinstance(given, str | os.PathLike):
        named = ids.graph.read_node_columns(os.fsdecode(given))
    else:
        key = next((name for name in ("id", "node") if name in given), None)
        named = (given.set_index(key) if key and hasattr(given, "set_index") else given).items()
    columns = []
    for name, values in named:
        # A dict and a pandas Series name their nodes.
        nodes = ids.nodes(values.keys()) if hasattr(values, "keys") else ids.every_node()
        items = list(values.values()) if isinstance(values, Mapping) else values
        columns.append((name, nodes, value_column(items, f"column {name!r}")))
    return columns
