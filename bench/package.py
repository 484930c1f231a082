#!/usr/bin/env python3
"""Times each feature through Python beside other libraries, from NumPy columns to the answer.

Kleene builds its graph anew for every timing. A peer builds once, and that time is added to each
of its queries. Every peer's answer must equal Kleene's.
"""

import argparse
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import igraph
import networkit
import numpy as np
import rustworkx
import scipy.sparse

import kleene
import kleene.csgraph

EDGES_PER_NODE = 4
BATCH = 32
#: On a large graph a peer is timed on this many of a batch's sources, and scaled.
SAMPLED_SOURCES = 2
SOURCE, TARGET = 1, 2
WIDEST = "state width: f64 = max\nseed width = inf\nrule dst.width <- min(src.width, edge.weight)"

Features = dict[str, Callable[[], Any]]


class Edges:
    def __init__(self, nodes: int) -> None:
        random = np.random.default_rng(1)
        cells = random.permutation(np.unique(random.integers(0, nodes**2, EDGES_PER_NODE * nodes)))
        self.nodes = nodes
        self.sources, self.targets = np.divmod(cells, nodes)
        self.weights = random.random(len(cells))
        self.labels = random.integers(0, 2, len(cells))


def with_kleene(edges: Edges, batch: list[int], device: str) -> Features:
    def graph(weights: Any = None, labels: Any = None) -> kleene.Graph:
        columns = edges.sources, edges.targets, weights, labels
        return kleene.Graph.from_edges(*columns, nodes=edges.nodes, device=device)

    weighted, labelled = partial(graph, edges.weights), partial(graph, None, edges.labels)
    return {
        "reach": lambda: graph().reach(SOURCE, output="count"),
        "hops": lambda: graph().hops(SOURCE, output="dense"),
        "distances": lambda: weighted().distances(SOURCE, output="dense"),
        "path": lambda: len(weighted().distances(SOURCE, to=TARGET, paths=True)["path"][0]),
        "hops-batch": lambda: graph().hops(batch, output="dense"),
        "distances-batch": lambda: weighted().distances(batch, output="dense"),
        "weak": lambda: graph().components(output="count"),
        "strong": lambda: graph().components(strong=True, output="count"),
        "closure": lambda: graph().reach(output="count"),
        "pattern": lambda: labelled().reach(SOURCE, pattern="(0/1)*", output="count"),
        "grammar": lambda: labelled().cfl("S -> 0 1 S | eps", SOURCE, output="count"),
        "dataflow": lambda: graph().dataflow({"x": SOURCE}, {"x": TARGET}, output="count"),
        "rules": lambda: weighted().run(WIDEST, SOURCE, output="count"),
    }


def with_csgraph(module: Any, edges: Edges, batch: list[int]) -> Features:
    cells = (edges.weights, (edges.sources, edges.targets))
    matrix = scipy.sparse.csr_array(cells, shape=(edges.nodes, edges.nodes))

    def path() -> int:
        before = module.dijkstra(matrix, indices=SOURCE, return_predecessors=True)[1]
        nodes = [TARGET]
        while nodes[-1] != SOURCE:
            nodes.append(before[nodes[-1]])
        return len(nodes)

    features: Features = {
        "hops": lambda: module.dijkstra(matrix, indices=SOURCE, unweighted=True),
        "distances": lambda: module.dijkstra(matrix, indices=SOURCE),
        "path": path,
        "hops-batch": lambda: module.dijkstra(matrix, indices=batch, unweighted=True),
        "distances-batch": lambda: module.dijkstra(matrix, indices=batch),
        "weak": lambda: module.connected_components(matrix)[0],
        "strong": lambda: module.connected_components(matrix, connection="strong")[0],
    }
    if module is scipy.sparse.csgraph:
        features["reach"] = lambda: len(module.breadth_first_order(matrix, SOURCE, True, False))
    return features


def with_igraph(edges: Edges, batch: list[int]) -> Features:
    ends = zip(edges.sources.tolist(), edges.targets.tolist(), strict=True)
    graph, weights = igraph.Graph(edges.nodes, ends, directed=True), edges.weights
    return {
        "reach": lambda: len(graph.subcomponent(SOURCE, mode="out")),
        "hops": lambda: graph.distances(SOURCE),
        "distances": lambda: graph.distances(SOURCE, weights=weights),
        "path": lambda: len(graph.get_shortest_path(SOURCE, TARGET, weights)),
        "hops-batch": lambda: graph.distances(batch),
        "distances-batch": lambda: graph.distances(batch, weights=weights),
        "weak": lambda: len(graph.connected_components("weak")),
        "strong": lambda: len(graph.connected_components("strong")),
    }


def with_rustworkx(edges: Edges, batch: list[int]) -> Features:
    graph: Any = rustworkx.PyDiGraph()
    graph.add_nodes_from(range(edges.nodes))
    columns = edges.sources.tolist(), edges.targets.tolist(), edges.weights.tolist()
    graph.extend_from_weighted_edge_list(zip(*columns, strict=True))

    def hops(source: int) -> int:
        layers = rustworkx.bfs_layers(graph, [source])
        return sum(depth * len(layer) for depth, layer in enumerate(layers))

    def distances(source: int) -> float:
        return sum(rustworkx.dijkstra_shortest_path_lengths(graph, source, float).values())

    return {
        "reach": lambda: len(rustworkx.descendants(graph, SOURCE)) + 1,
        "hops": lambda: hops(SOURCE),
        "distances": lambda: distances(SOURCE),
        "path": lambda: len(
            rustworkx.dijkstra_shortest_paths(graph, SOURCE, TARGET, float)[TARGET]
        ),
        "hops-batch": lambda: list(map(hops, batch)),
        "distances-batch": lambda: list(map(distances, batch)),
        "weak": lambda: rustworkx.number_weakly_connected_components(graph),
        "strong": lambda: rustworkx.number_strongly_connected_components(graph),
    }


def with_networkit(edges: Edges, batch: list[int]) -> Features:
    graph = networkit.Graph(edges.nodes, weighted=True, directed=True)
    graph.addEdges((edges.weights, (edges.sources.view(np.uint64), edges.targets.view(np.uint64))))
    distance, components = networkit.distance, networkit.components

    def hops(source: int) -> Any:
        return np.asarray(search(distance.BFS, source, False).getDistances(asarray=True))

    def closure() -> int:
        counter = networkit.reachability.ReachableNodes(graph, exact=True).run()
        return sum(map(counter.numberOfReachableNodes, range(edges.nodes)))

    def search(kind: Any, *arguments: Any) -> Any:
        return kind(graph, *arguments).run()

    return {
        "reach": lambda: np.count_nonzero(hops(SOURCE) < edges.nodes),
        "hops": lambda: hops(SOURCE),
        "distances": lambda: search(distance.Dijkstra, SOURCE, False).getDistances(asarray=True),
        "path": lambda: len(search(distance.BidirectionalDijkstra, SOURCE, TARGET).getPath()) + 2,
        "hops-batch": lambda: list(map(hops, batch)),
        "distances-batch": lambda: search(distance.SPSP, batch).getDistances(asarray=True),
        "weak": lambda: search(components.WeaklyConnectedComponents).numberOfComponents(),
        "strong": lambda: search(components.StronglyConnectedComponents).numberOfComponents(),
        "closure": closure,
    }


PEERS: dict[str, Callable[[Edges, list[int]], Features]] = {
    "kleene.csgraph": partial(with_csgraph, kleene.csgraph),
    "SciPy": partial(with_csgraph, scipy.sparse.csgraph),
    "igraph": with_igraph,
    "rustworkx": with_rustworkx,
    "NetworKit": with_networkit,
}


def best_of(call: Callable[[], Any], seconds: float = 0.15) -> tuple[float, Any]:
    """The least time in ms of the calls that start within so many seconds, and an answer."""
    best, end = math.inf, time.perf_counter() + seconds
    while (began := time.perf_counter()) < end:
        answer = call()
        best = min(best, time.perf_counter() - began)
    return 1000 * best, answer


def checksum(answer: Any, lines: int) -> float:
    values = np.atleast_1d(np.asarray(answer, float))
    values = values[:lines] if values.ndim == 2 else values
    return float(values.sum(where=values < 1e18))


def compare(nodes: int, peers: list[str], wanted: list[str] | None, device: str) -> None:
    edges, batch = Edges(nodes), list(range(BATCH))
    sample = batch if nodes < 1000 else batch[:SAMPLED_SOURCES]
    times: dict[str, dict[str, float]] = {}
    checksums = {}
    for feature, call in with_kleene(edges, batch, device).items():
        if not wanted or feature in wanted:
            ms, answer = best_of(call, 0.4)
            times[feature], checksums[feature] = {"Kleene": ms}, checksum(answer, len(sample))
    for peer in peers:
        asked = batch if peer == "kleene.csgraph" else sample
        build_ms, features = best_of(partial(PEERS[peer], edges, asked))
        for feature in times.keys() & features.keys():
            ms, answer = best_of(features[feature])
            if not math.isclose(checksum(answer, len(sample)), checksums[feature]):
                raise SystemExit(f"{peer} and Kleene disagree on {feature}")
            scale = BATCH / len(asked) if feature.endswith("batch") else 1
            times[feature][peer] = build_ms + scale * ms

    print(f"{f'{nodes:,} nodes, ms':<22}" + "".join(f"{name:>16}" for name in ["Kleene", *peers]))
    for feature, row in times.items():
        cells = [f"{row[name]:.3f}" if name in row else "-" for name in ["Kleene", *peers]]
        others = [ms for name, ms in row.items() if not name.lower().startswith("kleene")]
        ratio = f"{min(others) / row['Kleene']:8.1f}x" if others else ""
        print(f"{feature:<22}" + "".join(f"{cell:>16}" for cell in cells) + ratio, flush=True)


def overhead(device: str) -> None:
    """What a call takes beyond the time that the library itself reports."""
    edges = Edges(100)
    graph = kleene.Graph.from_edges(edges.sources, edges.targets, device=device, cache=False)
    calls: Features = {
        "count": lambda: graph.hops(SOURCE, output="count"),
        "summary": lambda: graph.hops(SOURCE, output="summary"),
        "rows": lambda: graph.hops(SOURCE),
        "dense": lambda: graph.hops(SOURCE, output="dense"),
        "restricted rows": lambda: graph.hops([SOURCE], to=[3, 4], avoid=[TARGET], reverse=True),
    }
    for name, call in calls.items():
        added = []
        for _ in range(1000):
            began = time.perf_counter()
            call()
            ms = 1000 * (time.perf_counter() - began)
            stats = graph.stats
            added.append(ms - stats["solve_ms"] - stats["prepare_ms"])
        print(f"Python adds {1000 * np.median(added):.1f} us to a call for {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="*", default=[100, 100_000, 1_000_000])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--features", nargs="*")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    overhead(arguments.device)
    for nodes in arguments.nodes:
        compare(nodes, arguments.peers, arguments.features, arguments.device)


if __name__ == "__main__":
    main()
