from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

from numpy.typing import NDArray

from . import _core, _results, _sources
from ._batch import Batch
from ._errors import InputError
from ._ids import Ids
from ._process import Settings, engine_for, live_graphs
from ._queries import Delivery, Path, Queries, RuleOptions
from ._table import NodeIds, Table
from ._watch import Watch

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._cluster import ClusterGraph

#: A pickled graph is cut into pieces that any message between processes can hold.
_PIECE_BYTES = 1 << 28


class GraphOptions(TypedDict, total=False):
    device: str
    threads: int | None
    memory: int | str | None
    cache: bool


class TableOptions(GraphOptions, total=False):
    source: Any
    target: Any
    weight: Any
    label: Any
    attributes: Iterable[Any]
    nodes: Any
    undirected: bool


class Graph(Queries):
    """An immutable directed multigraph that stays resident on its device. Threads may share it.

    Make one with `kleene.read` or a `from_` method. Each takes these settings:

        device: "auto" (a GPU once the work repays starting it), "cpu", "cuda" or "cuda:N".
        threads: Host threads for queries. By default, all.
        memory: The most to hold on the device, in bytes or as "8G". Graphs with the same settings
            share it.
        cache: Whether a small query that repeats a recent one is answered from memory.
    """

    __module__ = "kleene"

    def __init__(self, ids: Ids, settings: Settings, began: float) -> None:
        self._ids = ids
        self._settings = settings
        self._load_ms = 1000 * (perf_counter() - began)
        self._report: _core.Report | None = None
        live_graphs.add(ids)

    @classmethod
    def from_edges(
        cls,
        sources: Any,
        targets: Any,
        weights: Any = None,
        labels: Any = None,
        *,
        nodes: Any = None,
        attributes: Mapping[str, Any] | None = None,
        undirected: bool = False,
        **settings: Unpack[GraphOptions],
    ) -> Graph:
        """From columns: lists, or arrays of NumPy, pandas, Arrow, CuPy or PyTorch.

        Ids are integers or strings. The nodes are those that the edges name: integers in rising
        order, strings in order of first appearance. `nodes=N` makes them 0 to N - 1 instead, and a
        column of ids makes them those. `attributes` are further edge columns, for rules.
        """
        chosen, began = _begin(settings)
        ids = _sources.from_edges(sources, targets, weights, labels, nodes, attributes, undirected)
        return cls(ids, chosen, began)

    @classmethod
    def from_scipy(
        cls, matrix: Any, *, weighted: bool = True, **settings: Unpack[GraphOptions]
    ) -> Graph:
        """From a square sparse matrix in any format: entry (i, j) is an edge from node i to j.

        A stored zero is an edge, except in BSR and DIA. Repeated entries are parallel edges.
        """
        chosen, began = _begin(settings)
        return cls(_sources.from_scipy(matrix, weighted), chosen, began)

    @classmethod
    def from_pandas(cls, frame: Any, **options: Unpack[TableOptions]) -> Graph:
        """From a DataFrame with a row for each edge: the graph that its CSV file would give.

        `source`, `target`, `weight` and `label` name columns where a header's usual words do not;
        `False` leaves weights or labels out. `attributes` names the other columns to keep, by
        default all. `nodes` and `undirected` are those of `from_edges`.
        """
        return cls._from_frame(list(frame.columns), lambda place: frame.iloc[:, place], options)

    @classmethod
    def from_arrow(cls, table: Any, **options: Unpack[TableOptions]) -> Graph:
        """From an Arrow table, or anything that exports one. See `from_pandas` for the options."""
        import pyarrow

        table = pyarrow.table(table)
        return cls._from_frame(table.column_names, table.column, options)

    @classmethod
    def from_parquet(cls, path: Path, **options: Unpack[TableOptions]) -> Graph:
        """From a Parquet file or a folder of them. See `from_pandas` for the options."""
        import pyarrow.parquet

        try:
            table = pyarrow.parquet.read_table(path)
        except (OSError, pyarrow.ArrowInvalid) as error:
            cause = "no such file" if isinstance(error, FileNotFoundError) else error
            raise InputError(f"cannot read {os.fsdecode(path)}: {cause}") from None
        return cls.from_arrow(table, **options)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        weight: Any = "weight",
        label: Any = "label",
        attributes: Iterable[str] = (),
        **settings: Unpack[GraphOptions],
    ) -> Graph:
        """From any NetworkX graph. Its nodes keep their order, and may be any objects.

        `weight`, `label` and `attributes` are keys of the edges' data. An edge without the weight
        weighs 1. A witness's `edges` are places in `graph.edges`.
        """
        chosen, began = _begin(settings)
        return cls(_sources.from_networkx(graph, weight, label, attributes), chosen, began)

    @classmethod
    def _from_frame(cls, names: list[Any], column_at: Any, given: Mapping[str, Any]) -> Graph:
        options = dict(given)
        chosen, began = _begin({key: options.pop(key) for key in given.keys() & Settings._fields})
        return cls(_sources.from_frame(names, column_at, **options), chosen, began)

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return self._ids.graph.node_count

    @property
    def edge_count(self) -> int:
        """The number of edges, counting both directions of an undirected one."""
        return self._ids.graph.edge_count

    @cached_property
    def ids(self) -> NDArray[Any]:
        """The id of each node, in the order of rows and of a dense result's columns."""
        ids = self._ids.of(self._ids.every_node())
        ids.flags.writeable = False
        return ids

    @property
    def device(self) -> str:
        """The device that was asked for. `stats["device"]` is the one that last ran."""
        return self._settings.device

    @property
    def stats(self) -> dict[str, Any]:
        """The times and counters of the last run, as `--stats` writes them."""
        return json.loads(self._report.json(self._load_ms)) if self._report else {}

    def explain(self) -> str:
        """The plan of the last run and its reasons, as `--explain` prints them."""
        return self._report.explain() if self._report else ""

    def info(self) -> dict[str, Any]:
        """What the graph holds: its size, weights, labels and other columns."""
        return self._ids.graph.info()

    def save(self, path: Path) -> None:
        """Writes a `.kg` file, which `read` opens at once. Ids are saved as their text."""
        self._ids.graph.save(os.fsdecode(path))

    def to(self, device: str | None = None, **settings: Any) -> Graph:
        """The same graph with another device or other settings. Nothing is copied."""
        changed = self._settings._asdict() | settings | {"device": device or self.device}
        return Graph(self._ids, *_begin(changed))

    def distribute(
        self, client: Any, *, shard_queries: int | None = None, **settings: Unpack[GraphOptions]
    ) -> ClusterGraph:
        """Sends the graph once to each worker of a Dask client, where it stays until it is closed.

        The result has the same queries, and shards each batch over the workers, `shard_queries` at
        a time. `settings` replace this graph's on the workers, as in `device="cuda"`.
        """
        from ._cluster import ClusterGraph

        return ClusterGraph(self, client, self._settings._replace(**settings), shard_queries)

    @overload
    def components(self, *, strong: bool = ..., output: Literal["rows"] = ...) -> Table: ...
    @overload
    def components(self, *, strong: bool = ..., output: Literal["count"]) -> int: ...
    def components(self, *, strong: bool = False, output: str = "rows") -> Table | int:
        """Weak or strong components: rows of node and component, which is named by its first node.

        With `output="count"`, their number.
        """
        if output not in ("rows", "count"):
            raise InputError(f"output must be one of rows, count, not {output!r}")
        count, firsts = self._components(strong, output == "count")
        if output == "count":
            return count
        ids = self._ids
        nodes = NodeIds(ids, ids.every_node())
        return Table({"node": nodes, "component": NodeIds(ids, firsts)}, len(firsts))

    def emit(
        self, rules: Path, form: Literal["cuda", "ptx"] = "cuda", **options: Unpack[RuleOptions]
    ) -> str:
        """The kernel that a GPU would run for `run` with these rules. It needs no GPU."""
        batch, _ = self._rules(rules, [], "rows", **options)
        return _core.emit(self._ids.graph, batch, batch.compiled(self._ids.graph), form)

    def __repr__(self) -> str:
        return (
            f"<kleene.Graph: {self.node_count:,} nodes, {self.edge_count:,} edges, {self.device}>"
        )

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        ids = self._ids
        return restore, (ids.graph.encode(_PIECE_BYTES), ids.as_text, ids.given, self._settings)

    def _components(self, strong: bool, count_only: bool) -> tuple[int, _core.Nodes]:
        count, firsts, self._report = engine_for(self._settings).components(
            self._ids.graph, _core.Control(), bool(strong), count_only
        )
        return count, firsts

    def _collect(self, batch: Batch, delivery: Delivery) -> _core.Answer:
        job, control = batch.job(self._ids.graph), _core.Control()
        with Watch(control, batch.query_count, delivery.progress, delivery.time_limit):
            answer, self._report = engine_for(self._settings).collect(job, control)
        return answer

    def _answer(self, batch: Batch, delivery: Delivery) -> Any:
        form = delivery.form
        if form == "whole":
            return _results.result(self._ids, batch, self._collect(batch, delivery))
        if form == "parquet":
            return _results.write_parquet(self._tables(batch, delivery), delivery.file)
        job, control = batch.job(self._ids.graph), _core.Control()
        if form == "chunks":
            return self._chunks(job, batch, delivery)
        engine, matrix = engine_for(self._settings), None
        with Watch(control, batch.query_count, delivery.progress, delivery.time_limit):
            if form == "dense":
                gpu = self._gpu() if delivery.on_gpu else None
                matrix, self._report = engine.fill_matrix(job, control, delivery.as_reals, gpu)
            else:
                self._report = engine.write(job, control, delivery.file, form)
        return matrix

    def _tables(self, batch: Batch, delivery: Delivery) -> Iterable[Table]:
        if batch.output == "rows":
            return self._chunks(batch.job(self._ids.graph), batch, delivery)
        return [
            _results.as_table(_results.result(self._ids, batch, self._collect(batch, delivery)))
        ]

    def _chunks(self, job: _core.Job, batch: Batch, delivery: Delivery) -> Iterator[Table]:
        control = _core.Control()
        with Watch(control, batch.query_count, delivery.progress, delivery.time_limit):
            chunks = _core.Chunks(engine_for(self._settings), job, control, delivery.chunk_rows)
            try:
                while isinstance(chunk := chunks.next(), dict):
                    yield _results.rows(self._ids, batch, chunk)
            finally:
                # A traceback would keep the run alive, and the device with it.
                del chunks
        self._report = chunk

    def _gpu(self) -> int:
        if self.device == "cpu":
            raise InputError('on_gpu needs a graph whose device is "cuda" or "auto"')
        return int(self.device.partition(":")[2] or 0)


def _begin(given: Mapping[str, Any]) -> tuple[Settings, float]:
    """Starts the engine first, so that a missing device is reported before a long load."""
    settings = Settings(**given)
    if not isinstance(settings.device, str):
        # PyTorch's devices print as their names.
        settings = settings._replace(device=str(settings.device))
    engine_for(settings)
    return settings, perf_counter()


def restore(pieces: list[bytes], as_text: bool, given: Any, settings: Settings) -> Graph:
    began = perf_counter()
    return Graph(Ids(_core.decode(pieces), as_text, given), settings, began)


def read(
    path: Path,
    *,
    input_format: str = "auto",
    columns: str | Iterable[str] = (),
    header: bool | None = None,
    **settings: Unpack[GraphOptions],
) -> Graph:
    """Reads any graph file that the command does, or Parquet. See `Graph` for the settings.

    `input_format` is "edges", "mtx", "gr", "metis" or "parquet" where the extension does not say.
    `columns` names an edge list's columns in order, as in "src,label,dst", and `header` says
    whether its first row names them. Ids are integers if all of them spell one.
    """
    file = os.fsdecode(path)
    is_parquet = os.path.normpath(file).lower().endswith(".parquet")
    if input_format == "parquet" or (input_format == "auto" and is_parquet):
        if columns or header is not None:
            raise InputError("Parquet names its own columns: choose them with Graph.from_parquet")
        return Graph.from_parquet(file, **settings)
    names = [name.strip() for name in columns.split(",")] if isinstance(columns, str) else columns
    chosen, began = _begin(settings)
    graph = _core.read(file, input_format, list(names), header, int(chosen.threads or 0))
    return Graph(Ids(graph), chosen, began)
