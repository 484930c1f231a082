"""The questions that a graph answers, here or on a cluster."""

from __future__ import annotations

import inspect
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, TypeVar, overload

import numpy as np
from numpy.typing import DTypeLike

from . import _batch, _core
from ._batch import NO_NODES, Batch, Program
from ._errors import InputError
from ._ids import Ids
from ._table import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack

Path = str | os.PathLike[str]
Tabular = Literal["rows", "summary", "per_node"]
Output = Literal["rows", "summary", "per_node", "count", "dense", "chunks"]
_WHOLES = ("rows", "summary", "per_node", "count")
_OUTPUTS = (*_WHOLES, "dense", "chunks")
_FORMATS = ("tsv", "csv", "jsonl", "npy", "dot", "parquet")


class Options(TypedDict, total=False):
    """
    Options:
        output: "rows" (a Table of query, node and value, for reached nodes only), "summary" (query,
            reached, sum, max), "per_node" (node, queries), "count" (the number of rows), "dense"
            (a matrix with a line for each query) or "chunks" (an iterator of Tables of rows).
        merge: Makes the sources one query.
        queries: Dicts, or a JSON Lines file, with "from" and their own "name", "to", "labels",
            "avoid", "cut", "limit", "pattern" and "params". The options fill in the rest.
        to: Reports only these nodes. They are the columns of a dense result.
        reverse, undirected: Turns the edges round, or follows them both ways.
        labels, avoid, cut: Follows only these labels; never enters these nodes; leaves out these
            edges, each (source, target) or (source, target, label).
        limit: An inclusive bound: on the weight for distances, otherwise on edges.
        pattern: A SPARQL property path that the labels along the walk must match.
        paths: Adds a witness to each row, in the columns path, edges, backwards and labels.
        dtype: `float` makes a dense result float64, with inf where a node is not reached.
            Otherwise integers have the greatest int64 there.
        on_gpu: Leaves a dense result on the GPU, for `torch.from_dlpack` or `cupy.from_dlpack`.
        chunk_rows: The rows in each chunk.
        file, output_format: Writes the answer in bounded memory and returns None. The format is
            tsv, csv, jsonl, npy, dot or parquet, by default that of the extension.
        progress: Whether to show a bar. By default a long run does, on a terminal or in a notebook.
        time_limit: Raises `Interrupted` after this many seconds.
        shape, topology, passes: Force the plan, which never changes an answer.
    """

    merge: bool
    queries: Iterable[Mapping[str, Any]] | Path
    to: Any
    reverse: bool
    undirected: bool
    labels: str | Iterable[str]
    avoid: Any
    cut: Iterable[Sequence[Any]]
    limit: float | None
    pattern: str | None
    paths: bool
    dtype: DTypeLike
    on_gpu: bool
    chunk_rows: int
    file: Path
    output_format: str
    progress: bool
    time_limit: float | None
    shape: str
    topology: str
    passes: Mapping[str, bool]


class RuleOptions(Options, total=False):
    params: Mapping[str, float]
    nodes: Any
    max_rounds: int


class Delivery(NamedTuple):
    """How an answer is handed over."""

    #: "whole", "dense", "chunks", or the format of `file`.
    form: str = "whole"
    file: str = ""
    as_reals: bool = False
    on_gpu: bool = False
    chunk_rows: int = 1 << 20
    progress: bool | None = None
    time_limit: float | None = None


_WHOLE = Delivery()
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _with_options(method: _Method) -> _Method:
    method.__doc__ = "\n\n".join(inspect.cleandoc(each.__doc__ or "") for each in (method, Options))
    return method


def _delivery(
    output: str,
    /,
    *,
    dtype: DTypeLike | None = None,
    on_gpu: bool = False,
    chunk_rows: int = _WHOLE.chunk_rows,
    file: Path | None = None,
    output_format: str | None = None,
    progress: bool | None = None,
    time_limit: float | None = None,
    **unknown: Any,
) -> Delivery:
    if unknown:
        raise TypeError(f"unexpected keyword argument {next(iter(unknown))!r}")
    if output not in _OUTPUTS:
        raise InputError(f"output must be one of {', '.join(_OUTPUTS)}, not {output!r}")
    form = "whole" if output in _WHOLES else output
    if (dtype is not None or on_gpu) and form != "dense":
        raise InputError('dtype and on_gpu apply to output="dense" only')
    if dtype is not None and np.dtype(dtype) != np.float64:
        raise InputError(f"dtype can only be float64, not {np.dtype(dtype)}")
    if chunk_rows < 1:
        raise InputError(f"chunk_rows must be at least 1, not {chunk_rows}")
    path = "" if file is None else os.fsdecode(file)
    if file is not None:
        if form != "whole" or not path:
            raise InputError("file takes a path, and rows or totals: a .npy file holds a matrix")
        extension = os.path.splitext(os.path.normpath(path))[1][1:].lower()
        form = output_format or (extension if extension in _FORMATS else "tsv")
        if form not in _FORMATS:
            raise InputError(f"output_format must be one of {', '.join(_FORMATS)}, not {form!r}")
    elif output_format is not None:
        raise InputError("output_format is the format of a file: give file= too")
    return Delivery(form, path, dtype is not None, on_gpu, int(chunk_rows), progress, time_limit)


class Queries(ABC):
    """Wherever nodes are asked for, these do: one id, a collection or array of ids, or a
    `pathlib.Path` to a file of them. Each source is a query; without sources, every node is."""

    _ids: Ids

    @abstractmethod
    def _answer(self, batch: Batch, delivery: Delivery) -> Any: ...

    # fmt: off
    @overload
    def reach(self, sources: Any = ..., *, output: Tabular = ..., **options: Unpack[Options]
              ) -> Table: ...
    @overload
    def reach(self, sources: Any = ..., *, output: Output, **options: Unpack[Options]) -> Any: ...
    # fmt: on
    @_with_options
    def reach(self, sources: Any = None, *, output: str = "rows", **options: Any) -> Any:
        """Which nodes each source reaches. Without sources, every node is one."""
        return self._answer(*self._question("reach", sources, output, **options))

    # fmt: off
    @overload
    def hops(self, sources: Any = ..., *, output: Tabular = ..., **options: Unpack[Options]
             ) -> Table: ...
    @overload
    def hops(self, sources: Any = ..., *, output: Output, **options: Unpack[Options]) -> Any: ...
    # fmt: on
    @_with_options
    def hops(self, sources: Any = None, *, output: str = "rows", **options: Any) -> Any:
        """In how many edges each source reaches each node. Without sources, every node is one."""
        return self._answer(*self._question("hops", sources, output, **options))

    # fmt: off
    @overload
    def distances(self, sources: Any = ..., *, output: Tabular = ..., **options: Unpack[Options]
                  ) -> Table: ...
    @overload
    def distances(self, sources: Any = ..., *, output: Output, **options: Unpack[Options]
                  ) -> Any: ...
    # fmt: on
    @_with_options
    def distances(self, sources: Any = None, *, output: str = "rows", **options: Any) -> Any:
        """At what weight each source reaches each node. Without sources, every node is one.

        Integer weights give exact int64 distances. A negative cycle raises `ConvergenceError`.
        """
        return self._answer(*self._question("distances", sources, output, **options))

    # fmt: off
    @overload
    def dataflow(self, gen: Any, kill: Any = ..., *, must: bool = ..., output: Tabular = ...,
                 **options: Unpack[Options]) -> Table: ...
    @overload
    def dataflow(self, gen: Any, kill: Any = ..., *, must: bool = ..., output: Output,
                 **options: Unpack[Options]) -> Any: ...
    # fmt: on
    @_with_options
    def dataflow(
        self,
        gen: Any,
        kill: Any = None,
        *,
        must: bool = False,
        output: str = "rows",
        **options: Any,
    ) -> Any:
        """Where each fact of a gen/kill analysis holds. Each fact is a query.

        `gen` and `kill` map facts to their nodes, or are files of `fact node` rows. With `must`, a
        fact has to hold at every predecessor, and not just at one.
        """
        if "merge" in options or "queries" in options:
            raise InputError(
                "the facts are the queries of a dataflow: it takes no merge or queries"
            )
        facts = _batch.facts(self._ids, gen, kill)
        kind = "must" if must else "may"
        return self._answer(*self._question(kind, None, output, None, facts, **options))

    # fmt: off
    @overload
    def cfl(self, grammar: Path, sources: Any = ..., *, output: Tabular = ...,
            **options: Unpack[Options]) -> Table: ...
    @overload
    def cfl(self, grammar: Path, sources: Any = ..., *, output: Output,
            **options: Unpack[Options]) -> Any: ...
    # fmt: on
    @_with_options
    def cfl(
        self, grammar: Path, sources: Any = None, *, output: str = "rows", **options: Any
    ) -> Any:
        """Which nodes each source reaches by a walk whose labels a grammar derives.

        `grammar` is its text or its file. Without sources, every node is one.
        """
        program = _batch.program(grammar, "grammar")
        for warning in _batch.parse_grammar(program.text, program.name).warnings(self._ids.graph):
            warnings.warn(warning, stacklevel=2)
        return self._answer(*self._question("cfl", sources, output, program, **options))

    # fmt: off
    @overload
    def run(self, rules: Path, sources: Any = ..., *, output: Tabular = ...,
            **options: Unpack[RuleOptions]) -> Table: ...
    @overload
    def run(self, rules: Path, sources: Any = ..., *, output: Output,
            **options: Unpack[RuleOptions]) -> Any: ...
    # fmt: on
    @_with_options
    def run(self, rules: Path, sources: Any = None, *, output: str = "rows", **options: Any) -> Any:
        """Solves your own rules, given as their text or their file. Rows have a column a state.

        `params` maps parameters to values. `nodes` holds node columns: a file, a DataFrame, or a
        mapping from names to dicts, Series or arrays in the order of `ids`. `max_rounds` bounds
        rules that may not converge.
        """
        return self._answer(*self._rules(rules, sources, output, **options))

    def _rules(
        self,
        rules: Path,
        sources: Any,
        output: str,
        /,
        *,
        params: Mapping[str, float] | None = None,
        nodes: Any = None,
        max_rounds: int = 0,
        **options: Any,
    ) -> tuple[Batch, Delivery]:
        if max_rounds < 0:
            raise InputError(f"max_rounds must not be negative, as {max_rounds} is")
        program = _batch.program(rules, "rules")
        if nodes is not None:
            program = program._replace(node_columns=_batch.node_columns(self._ids, nodes))
        batch, delivery = self._question("rules", sources, output, program, **options)
        return batch._replace(params=dict(params or {}), max_rounds=int(max_rounds)), delivery

    def _question(
        self,
        kind: str,
        sources: Any,
        output: str,
        program: Program | None = None,
        facts: Sequence[_core.Query] | None = None,
        /,
        *,
        merge: bool = False,
        queries: Any = None,
        to: Any = None,
        reverse: bool = False,
        undirected: bool = False,
        labels: Any = None,
        avoid: Any = None,
        cut: Any = None,
        limit: float | None = None,
        pattern: str | None = None,
        paths: bool = False,
        shape: str | None = None,
        topology: str | None = None,
        passes: Mapping[str, bool] | None = None,
        **options: Any,
    ) -> tuple[Batch, Delivery]:
        delivery = _delivery(output, **options) if options or output not in _WHOLES else _WHOLE
        if reverse and undirected:
            raise InputError("give reverse or undirected, not both")
        if paths and output not in ("rows", "chunks"):
            raise InputError(f"paths belong to rows, not to output={output!r}")
        if merge and queries is not None:
            raise InputError("give merge or queries, not both")

        ids, listed = self._ids, facts
        nodes = None if sources is None else ids.nodes(sources)
        if queries is not None:
            listed = _batch.queries(ids, queries, nodes)
        if nodes is None:
            nodes = ids.every_node() if listed is None else NO_NODES
        if merge:
            listed = _batch.merged(nodes)
        batch = Batch(
            kind,
            output if output in _WHOLES else "rows",
            nodes if listed is None else NO_NODES,
            listed or (),
            _core.restrictions_of(ids, to, labels, avoid, cut, limit, pattern),
            "reverse" if reverse else "undirected" if undirected else "forward",
            bool(paths) or delivery.form == "dot",
            (shape, topology, dict(passes or {})) if shape or topology or passes else None,
            None,
            0,
            program,
        )
        return batch, delivery
