"""A question with its ids looked up: plain data, which can be cut into shards and pickled."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Column, value_column
from ._errors import InputError
from ._ids import Ids

NO_NODES: _core.Nodes = np.empty(0, np.uint32)
_INTEGERS = (int, np.integer)


class Program(NamedTuple):
    """Rules or a grammar."""

    text: str
    name: str
    #: Each has a name, its nodes and their values.
    node_columns: Sequence[tuple[str, _core.Nodes, Column]] = ()


class Batch(NamedTuple):
    """The bindings read these fields by their places."""

    kind: str
    output: str
    #: One of these two is empty.
    sources: _core.Nodes
    queries: Sequence[_core.Query] = ()
    restrictions: _core.Restrictions | None = None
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


def merged(sources: _core.Nodes) -> list[_core.Query]:
    return [("merged", sources, None, None)]


def queries(ids: Ids, given: Any, sources: _core.Nodes | None) -> list[_core.Query]:
    """From mappings with the keys of a line of JSON Lines, or from a file of those."""
    if isinstance(given, str | os.PathLike):
        return _core.queries_in(ids.graph, os.fsdecode(given), sources)
    return _named_alike(_core.queries_of(ids, given, sources))


def facts(ids: Ids, gen: Any, kill: Any) -> list[_core.Query]:
    """Each as a query from the nodes that generate it, avoiding those that kill it."""

    def by_fact(given: Any) -> dict[Any, _core.Packed]:
        if isinstance(given, str | os.PathLike):
            return _core.facts_in(ids.graph, os.fsdecode(given))
        if not isinstance(given, Mapping):
            raise InputError("gen and kill must each map facts to their nodes, or name a file")
        return _core.facts_of(ids, dict(given))

    born, killed = by_fact(gen), {} if kill is None else by_fact(kill)
    listed: list[_core.Query] = [
        (
            int(fact) if isinstance(fact, _INTEGERS) else str(fact),
            b"" if (seeds := born.get(fact)) is None else seeds,
            (None, None, killed.get(fact), None, None, None),
            None,
        )
        for fact in born | killed
    ]
    return _named_alike(listed)


def _named_alike(listed: list[_core.Query]) -> list[_core.Query]:
    """Integers only if all are, so that every chunk and shard has one type of name."""
    if len({type(query[0]) for query in listed}) < 2:
        return listed
    return [(str(name), seeds, own, params) for name, seeds, own, params in listed]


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
