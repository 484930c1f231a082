"""`shortest_path`, `dijkstra` and `connected_components`, with SciPy's signatures and results.

Where several paths are best, the predecessors may differ from SciPy's, and so may the numbers of
strong components. Negative weights give right answers with every method, and a negative cycle is
an error only if a source reaches it. Each call builds its graph anew: for many calls on one matrix,
use `kleene.Graph.from_scipy`.
"""

from __future__ import annotations

from time import perf_counter
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph
from numpy.typing import NDArray

from . import _core, _sources
from ._batch import NO_NODES, Batch, merged
from ._errors import ConvergenceError, InputError
from ._graph import Graph
from ._process import Settings
from ._queries import Delivery

__all__ = ["NegativeCycleError", "connected_components", "dijkstra", "shortest_path"]

_NO_PREDECESSOR = -9999
_SETTINGS = Settings(cache=False)
_DENSE = Delivery("dense", as_reals=True)


class NegativeCycleError(ConvergenceError, scipy.sparse.csgraph.NegativeCycleError):  # type: ignore[misc]
    """Both SciPy's error and Kleene's."""


def shortest_path(
    csgraph: Any,
    method: str = "auto",
    directed: bool = True,
    return_predecessors: bool = False,
    unweighted: bool = False,
    overwrite: bool = False,
    indices: Any = None,
) -> Any:
    """As `scipy.sparse.csgraph.shortest_path`. Every `method` runs Kleene's own."""
    if method not in ("auto", "FW", "D", "BF", "J"):
        raise InputError(f"unrecognized method {method!r}")
    return dijkstra(csgraph, directed, indices, return_predecessors, unweighted)


def dijkstra(
    csgraph: Any,
    directed: bool = True,
    indices: Any = None,
    return_predecessors: bool = False,
    unweighted: bool = False,
    limit: float = np.inf,
    min_only: bool = False,
) -> Any:
    """As `scipy.sparse.csgraph.dijkstra`."""
    if limit < 0:
        raise InputError("limit must be >= 0")
    graph = _graph(csgraph, weighted=not unweighted)
    count = graph.node_count
    sources, shape = _sources_of(indices, count)
    batch = Batch(
        "hops" if unweighted else "distances",
        "rows",
        NO_NODES if min_only else sources,
        merged(sources) if min_only else (),
        None if limit == np.inf else (None, None, None, None, limit, None),
        "forward" if directed else "undirected",
    )
    shape = (count,) if min_only else (*shape, count)
    try:
        distances = graph._answer(batch, _DENSE).reshape(shape)
    except ConvergenceError as error:
        raise NegativeCycleError(str(error)) from None
    if not return_predecessors:
        return distances
    predecessors = np.empty(shape, np.int32)
    batch.job(graph._ids.graph).fill_predecessors(distances, predecessors, _NO_PREDECESSOR)
    if min_only:
        return distances, predecessors, _roots(distances, predecessors)
    return distances, predecessors


def connected_components(
    csgraph: Any, directed: bool = True, connection: str = "weak", return_labels: bool = True
) -> Any:
    """As `scipy.sparse.csgraph.connected_components`. Labels follow the components' first nodes."""
    if connection.lower() not in ("weak", "strong"):
        raise InputError("connection must be 'weak' or 'strong'")
    strong = directed and connection.lower() == "strong"
    count, firsts = _graph(csgraph, weighted=False)._components(strong, not return_labels)
    if not return_labels:
        return count
    return count, _core.number_components(firsts)


def _graph(matrix: Any, weighted: bool) -> Graph:
    if isinstance(matrix, np.ma.MaskedArray):
        matrix = scipy.sparse.csgraph.csgraph_from_masked(matrix)
    elif not scipy.sparse.issparse(matrix):
        matrix = scipy.sparse.csgraph.csgraph_from_dense(np.asarray(matrix, np.float64))
    elif matrix.format != "csr":
        # As in SciPy, this adds up the repeated entries of COO.
        matrix = matrix.tocsr()
    if weighted and matrix.dtype.kind in "iu" and abs(matrix.data).sum(dtype=float) > 2**52:
        # Exact sums would not round as SciPy's do.
        matrix = matrix.astype(np.float64)
    return Graph(_sources.from_scipy(matrix, weighted, borrow=True), _SETTINGS, perf_counter())


def _sources_of(indices: Any, count: int) -> tuple[NDArray[np.uint32], tuple[int, ...]]:
    if indices is None:
        return np.arange(count, dtype=np.uint32), (count,)
    if isinstance(indices, int | np.integer) and 0 <= indices < count:
        return np.array([indices], np.uint32), ()
    given = np.asarray(indices, np.int64)
    if given.size and not -count <= given.min() <= given.max() < count:
        raise InputError(f"indices out of range 0...{count - 1}")
    return (given.ravel() % max(count, 1)).astype(np.uint32), given.shape


def _roots(distances: NDArray[np.float64], predecessors: NDArray[np.int32]) -> NDArray[np.int32]:
    """The source at the top of each node's tree, by pointer jumping."""
    roots = np.where(predecessors < 0, np.arange(len(predecessors), dtype=np.int32), predecessors)
    while not np.array_equal(higher := roots[roots], roots):
        roots = higher
    roots[np.isinf(distances)] = _NO_PREDECESSOR
    return roots
