from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import kleene

ROOT = Path(__file__).parents[2]
UNREACHED = np.iinfo(np.int64).max


def rows(table, *names):
    return list(zip(*(table[name].tolist() for name in names or table), strict=True))


def edges_of(graph):
    """The lightest edge between each two nodes, as the graph's own answers give it."""
    table = graph.distances(pattern=".")
    return {(source, target): weight for source, target, weight in rows(table)}


def random_matrix(nodes=200, edges=700, seed=0, dtype=np.float64):
    random = np.random.default_rng(seed)
    cells = random.choice(nodes * nodes, edges, replace=False)
    weights = random.integers(1, 1000, edges) / (8 if dtype == np.float64 else 1)
    return csr_array((weights.astype(dtype), divmod(cells, nodes)), shape=(nodes, nodes))


def lattice(width, **settings):
    """Distances from all of a wide one's nodes take minutes on any device."""
    grid = np.arange(width * width).reshape(width, width)
    sources = np.concatenate([grid[:-1].ravel(), grid[:, :-1].ravel()])
    targets = np.concatenate([grid[1:].ravel(), grid[:, 1:].ravel()])
    weights = np.random.default_rng(0).integers(1, 100, len(sources))
    return kleene.Graph.from_edges(
        sources, targets, weights, nodes=grid.size, undirected=True, **settings
    )
