"""Queries are sharded over Dask's workers, and the graph is replicated.

The graph travels as worker plugins, and not as Dask data: the scheduler then gives it to every
worker that joins or restarts, and nothing evicts or spills it. A shard depends on no other task, so
Dask runs that of a dead worker again elsewhere, and each is taken exactly once.
"""

from __future__ import annotations

import os
import pickle
import shutil
import threading
import uuid
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import distributed
import numpy as np

from . import _core, _results
from ._batch import Batch
from ._errors import InputError, Interrupted
from ._graph import Graph, restore
from ._process import Settings
from ._queries import Delivery, Queries
from ._table import Table
from ._watch import Watch

#: A device solves about this many queries at once, so a smaller shard wastes its lanes.
_FULL_SHARD = 1024
#: Several shards for each worker even out their speeds, and bound what a death costs.
_SHARDS_PER_WORKER = 4
_POLL_SECONDS = 0.1

_restoring = threading.Lock()


class _Piece(distributed.WorkerPlugin):  # type: ignore[misc]
    def __init__(self, content: Any) -> None:
        self.content = content


def _resident(names: list[str]) -> Graph:
    """On a worker: the first shard puts the pieces together, and the graph takes their place."""
    worker = distributed.get_worker()
    head, *pieces = (worker.plugins[name] for name in names)
    with _restoring:
        if not isinstance(head.content, Graph):
            as_text, given, settings = head.content
            settings = settings._replace(threads=settings.threads or worker.state.nthreads)
            head.content = restore([piece.content for piece in pieces], as_text, given, settings)
            for piece in pieces:
                piece.content = None
    # A graph of its own, since shards run side by side and each has its report.
    return head.content.to()


def _solve_shard(names: list[str], question: bytes) -> tuple[Any, dict[str, Any]]:
    batch, delivery = pickle.loads(question)
    graph = _resident(names)
    raw = delivery.form in ("whole", "chunks")
    answer = graph._collect(batch, delivery) if raw else graph._answer(batch, delivery)
    address = distributed.get_worker().address
    return answer, graph.stats | {"worker": address, "queries": batch.query_count}


def _withdraw(client: Any, names: list[str]) -> None:
    """Does not wait, since the collector may call this on the client's own thread."""

    async def unregister() -> None:
        with suppress(OSError):
            for name in names:
                await client.scheduler.unregister_worker_plugin(name=name)

    if client.status == "running":
        client.loop.add_callback(unregister)


class _Progress:
    queries_done = 0
    cancelled = False

    def cancel(self) -> None:
        self.cancelled = True


class ClusterGraph(Queries):
    """A graph that is resident on every worker of a Dask cluster. See `Graph.distribute`.

    Answers are those of the local graph. `stats` lists those of the last run's shards.
    """

    def __init__(
        self, graph: Graph, client: Any, settings: Settings, shard_queries: int | None
    ) -> None:
        if shard_queries is not None and shard_queries < 1:
            raise InputError(f"shard_queries must be at least 1, not {shard_queries}")
        self._ids = graph._ids
        self._client = client
        self._shard_queries = shard_queries
        self.stats: list[dict[str, Any]] = []

        self._names: list[str] = []
        self._resident = weakref.finalize(self, _withdraw, client, self._names)
        pieces, as_text, given, _ = graph.__reduce__()[1]
        for content in [(as_text, given, settings), *pieces]:
            name = f"kleene-{uuid.uuid4().hex}"
            client.register_plugin(_Piece(content), name=name)
            self._names.append(name)

    def close(self) -> None:
        """Frees the graph on the workers and the scheduler."""
        if self._resident.detach() and self._client.status == "running":
            for name in self._names:
                self._client.unregister_worker_plugin(name)

    def __enter__(self) -> ClusterGraph:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _answer(self, batch: Batch, delivery: Delivery) -> Any:
        if not self._resident.alive:
            raise InputError("the graph is closed: distribute it again")
        # What is wrong with the question itself shows here, before anything is sent.
        job = batch.job(self._ids.graph)
        if delivery.form == "whole":
            return _results.result(self._ids, batch, self._gather(batch, delivery))
        if delivery.form == "chunks":
            return self._chunks(batch, delivery)
        if delivery.form == "parquet":
            return self._write_parts(batch, delivery)
        if delivery.form != "dense" or delivery.on_gpu:
            raise InputError("a cluster gives tables, matrices on the host, and Parquet")
        if any(_target_count(own) is not None for _, _, own, _ in batch.queries):
            raise InputError("on a cluster, the queries of a dense result must share their targets")
        matrix = job.empty_matrix(delivery.as_reals)
        for first, lines in self._shards(batch, delivery, self._shard_size(batch)):
            matrix[first : first + len(lines)] = lines
        return matrix

    def _workers(self) -> int:
        return max(len(self._client.nthreads()), 1)

    def _shard_size(self, batch: Batch) -> int:
        share = max(-(-batch.query_count // self._workers()), 1)
        several = share // _SHARDS_PER_WORKER // _FULL_SHARD * _FULL_SHARD
        return self._shard_queries or min(share, max(several, _FULL_SHARD))

    def _shards(self, batch: Batch, delivery: Delivery, size: int) -> Iterator[tuple[int, Any]]:
        """Each shard's first query and its answer, in order. Only so many run ahead."""

        def submit(first: int) -> tuple[int, Any]:
            file = delivery.file and os.path.join(delivery.file, _part_name(first))
            # Dask would search anything but bytes for tasks.
            question = pickle.dumps(
                (batch.shard(first, first + size), delivery._replace(file=file, progress=False))
            )
            return first, self._client.submit(_solve_shard, self._names, question, pure=False)

        self.stats = stats = []
        progress = _Progress()
        waiting = map(submit, range(0, max(batch.query_count, 1), size))
        running: deque[tuple[int, Any]] = deque()
        try:
            with Watch(progress, batch.query_count, delivery.progress, delivery.time_limit):
                running.extend(islice(waiting, _SHARDS_PER_WORKER * self._workers()))
                while running:
                    first, future = running[0]
                    answer, figures = _result_of(future, progress)
                    running.popleft()
                    # Left to the collector, it would fill its worker, and run again if that died.
                    future.release()
                    running.extend(islice(waiting, 1))
                    progress.queries_done += figures["queries"]
                    stats.append(figures)
                    yield first, answer
        finally:
            for _, future in running:
                future.release()

    def _gather(self, batch: Batch, delivery: Delivery) -> _core.Answer:
        shards = self._shards(batch, delivery, self._shard_size(batch))
        if batch.output in ("per_node", "count"):
            return {
                "counts": sum((answer["counts"] for _, answer in shards), np.zeros(1, np.int64))
            }
        answers = [_renumbered(first, answer) for first, answer in shards]
        names = list(answers[0])
        return {name: np.concatenate([answer.pop(name) for answer in answers]) for name in names}

    def _chunks(self, batch: Batch, delivery: Delivery) -> Iterator[Table]:
        most_rows = _target_count(batch.restrictions) or self._ids.graph.node_count
        size = self._shard_queries or max(delivery.chunk_rows // max(most_rows, 1), 1)
        for first, answer in self._shards(batch, delivery, size):
            yield _results.rows(self._ids, batch, _renumbered(first, answer))

    def _write_parts(self, batch: Batch, delivery: Delivery) -> None:
        """The folder takes its name only once every part is in it."""
        folder = os.path.realpath(delivery.file)
        if batch.output in ("per_node", "count"):
            whole = _results.result(self._ids, batch, self._gather(batch, Delivery()))
            return _results.write_parquet([_results.as_table(whole)], folder)
        if os.path.exists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
            raise InputError(f"{delivery.file} exists: the parts need a new or empty folder")
        partial = f"{folder}.{uuid.uuid4().hex[:8]}.partial"
        try:
            os.mkdir(partial)
        except OSError as error:
            raise InputError(f"cannot write {folder}: {error.strerror}") from None
        try:
            shards = self._shards(batch, delivery._replace(file=partial), self._shard_size(batch))
            parts = {_part_name(first) for first, _ in shards}
            present = set(os.listdir(partial))
            if parts - present:
                raise InputError(f"the workers and the client must all see {folder}")
            for left_by_the_dead in present - parts:
                os.remove(os.path.join(partial, left_by_the_dead))
            os.rename(partial, folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _target_count(restrictions: _core.Restrictions | None) -> int | None:
    to = None if restrictions is None else restrictions[0]
    return None if to is None else len(np.frombuffer(to, np.uint32))


def _part_name(first_query: int) -> str:
    return f"part-{first_query:010}.parquet"


def _renumbered(first: int, answer: _core.Answer) -> _core.Answer:
    return answer | {"queries": answer["queries"] + first} if "queries" in answer else answer


def _result_of(future: Any, progress: _Progress) -> Any:
    while not progress.cancelled:
        # Only the wait has a timeout: a large answer may take longer to fetch.
        with suppress(distributed.TimeoutError):
            distributed.wait(future, timeout=_POLL_SECONDS)
        if future.done():
            return future.result()
    raise Interrupted("cancelled")
