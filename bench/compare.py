#!/usr/bin/env python3
"""Runs the CPU benchmark, then its peers on the same graphs, and prints each ratio by its target.

The peers' answers must give Kleene's checksums. Set KLEENE_TEST_DATA to add the real graphs.
Options that are not listed here go to kleene_bench.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import igraph
import networkit
import numpy as np
from scipy.sparse import csgraph, csr_array

SINGLE_QUERIES = 16
CLOSURE_MIB = 256
GENERATED = ["kron20", "urand20", "road1024"]
WORKS = "hops-1,distances-1,components,hops-batch,cuts,avoid,labels"

# How many times as fast as the peer Kleene should be, with two threads.
TARGETS = {
    "hops-1": {"kron20": 18, "urand20": 34, "road1024": 3},
    "distances-1": {"kron20": 12, "urand20": 12, "road1024": 9},
    "components": {"kron20": 48, "urand20": 75, "road1024": 6},
    "hops-1024": {"kron20": 400, "urand20": 500, "road1024": 5},
    "closure": {"p2p-Gnutella31": 3},
    "closure beside igraph": {"usroads": 10},
    "hops-all": {"p2p-Gnutella31": 15},
}


@dataclass
class Timing:
    peer: str
    ms: float
    checksum: float | None = None
    peak_bytes: int | None = None


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    answer = call()
    return 1000 * (time.perf_counter() - began), answer


class Peers:
    """The peers' timings on one exported graph. Building their graphs is off the clock."""

    def __init__(self, folder: Path) -> None:
        def load(name: str) -> Any:
            return np.fromfile(folder / f"{name}.u32", np.int32)

        self.folder = folder
        offsets, targets = load("offsets"), load("targets")
        weighted = (folder / "weights.u32").exists()
        weights = load("weights").astype(float) if weighted else np.ones(len(targets))
        self.matrix = csr_array((weights, targets, offsets), shape=(len(offsets) - 1,) * 2)
        self.sources = [int(source) for source in load("sources")[:SINGLE_QUERIES]]

    def each_source(self, search: Callable[[int], Any]) -> tuple[float, list[Any]]:
        runs = [timed(partial(search, source)) for source in self.sources]
        return statistics.median(ms for ms, _ in runs), [answer for _, answer in runs]

    @cached_property
    def search_ms(self) -> float:
        ms, _ = self.each_source(
            lambda source: csgraph.breadth_first_order(
                self.matrix, source, return_predecessors=False
            )
        )
        return ms

    @cached_property
    def as_igraph(self) -> Any:
        pairs = self.matrix.tocoo()
        ends = np.column_stack([pairs.row, pairs.col]).tolist()
        return igraph.Graph(self.matrix.shape[0], ends, directed=True)

    @cached_property
    def distances(self) -> Timing:
        ms, tables = self.each_source(lambda source: csgraph.dijkstra(self.matrix, indices=source))
        return Timing("SciPy", ms, sum(table[np.isfinite(table)].sum() for table in tables))

    def components(self, **options: Any) -> Timing:
        """The first run pays for fresh memory, so the median of three is taken."""
        find = partial(csgraph.connected_components, self.matrix, **options)
        runs = [timed(find) for _ in range(3)]
        return Timing("SciPy", statistics.median(ms for ms, _ in runs), runs[0][1][0])

    @cached_property
    def off_cycles(self) -> int:
        """The peers' closures count each node as reaching itself, even these."""
        _, component = csgraph.connected_components(self.matrix, connection="strong")
        on_cycle = (np.bincount(component)[component] > 1) | (self.matrix.diagonal() != 0)
        return int(np.count_nonzero(~on_cycle))

    def closure_by_igraph(self, library: str) -> Timing:
        script = Path(__file__).with_name("igraph_closure.py")
        found = json.loads(subprocess.check_output([sys.executable, script, library, self.folder]))
        reached = found["reached"] - self.off_cycles
        return Timing("igraph", found["ms"], reached, found["peak_bytes"])

    def closure(self) -> Timing:
        pairs = self.matrix.tocoo()
        nodes = self.matrix.shape[0]
        graph = networkit.Graph(nodes, directed=True)
        graph.addEdges((pairs.row.astype(np.uint64), pairs.col.astype(np.uint64)))
        counter = networkit.reachability.ReachableNodes(graph, exact=True)
        ms, _ = timed(counter.run)
        reached = sum(counter.numberOfReachableNodes(node) for node in range(nodes))
        return Timing("NetworKit", ms, reached - self.off_cycles)

    def all_hops(self) -> Timing:
        graph = self.as_igraph
        ms, histogram = timed(lambda: graph.path_length_hist(directed=True))
        return Timing("igraph", ms, sum(int(low) * count for low, _, count in histogram.bins()))

    def time(self, work: str) -> Timing | None:
        """None for a work that is held against Kleene's own plain batch."""
        analysis, _, queries = work.partition("-")
        # SciPy has no batch, so a batch costs it that many searches.
        if analysis == "hops" and queries.isdigit():
            return Timing("SciPy", self.search_ms * int(queries))
        if analysis == "distances":
            one = self.distances
            return one if queries == "1" else Timing("SciPy", one.ms * int(queries))
        timings: dict[str, Callable[[], Timing]] = {
            "components": partial(self.components, directed=False),
            "strong": partial(self.components, connection="strong"),
            "closure": self.closure,
            "hops-all": self.all_hops,
        }
        return timings[work]() if work in timings else None


def jobs(graphs: list[str] | None, works: str) -> list[tuple[list[str], str]]:
    """Pairs of at most one graph and its works."""
    if graphs is not None:
        return [([graph], works) for graph in graphs] or [([], works)]
    chosen = [([], "small-query,cache-hit"), *(([graph], works) for graph in GENERATED)]
    if data := os.environ.get("KLEENE_TEST_DATA"):
        chosen.append(([f"{data}/harp-lab/p2p-Gnutella31.tsv.gz"], "closure,strong,hops-all"))
        chosen.append(([f"{data}/harp-lab/usroads.tsv.gz"], "closure,strong"))
    return chosen


def compare(figure: dict[str, Any], timing: Timing) -> None:
    if timing.checksum is not None and timing.checksum != figure["checksum"]:
        sys.exit(f"{timing.peer} gives {timing.checksum}, but Kleene {figure['checksum']}")
    figure.update(peer=timing.peer, peer_ms=timing.ms)
    ratio = timing.ms / figure["ms"]
    line = f"{figure['graph']:<16} {figure['work']:<24}{timing.ms:>10.1f} ms in {timing.peer}"
    line += f": Kleene is {ratio:.1f}x as fast"
    if target := TARGETS.get(figure["work"], {}).get(figure["graph"]):
        line += f", target {target}x {'met' if ratio >= target else 'MISSED'}"
    if timing.peak_bytes is not None:
        own = figure["process_bytes"] >> 20
        line += f"; {own} MiB against {timing.peak_bytes >> 20}"
        line += f", target {CLOSURE_MIB} {'met' if own <= CLOSURE_MIB else 'MISSED'}"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="kleene_bench")
    parser.add_argument("folder", type=Path, help="for the graphs, and the figures in cpu.jsonl")
    parser.add_argument("--graphs", nargs="*", help="in place of the whole suite")
    parser.add_argument("--works", default=WORKS)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--libigraph", help="igraph's C library, version 1, to add its closure")
    arguments, options = parser.parse_known_args()
    networkit.setNumberOfThreads(arguments.threads)
    arguments.folder.mkdir(parents=True, exist_ok=True)

    latest = arguments.folder / "latest.jsonl"
    with (arguments.folder / "cpu.jsonl").open("w") as results:
        for graph, works in jobs(arguments.graphs, arguments.works):
            latest.unlink(missing_ok=True)
            command = [arguments.program, *graph, "--works", works, "--json", latest, *options]
            command += ["--threads", str(arguments.threads), "--export", arguments.folder]
            subprocess.run(command, check=True)
            figures = [json.loads(line) for line in latest.read_text().splitlines()]
            peers = Peers(arguments.folder / figures[0]["graph"]) if graph else None
            for figure in figures:
                if peers and (timing := peers.time(figure["work"])):
                    compare(figure, timing)
                print(json.dumps(figure), file=results, flush=True)
                if peers and figure["work"] == "closure" and arguments.libigraph:
                    timing = peers.closure_by_igraph(arguments.libigraph)
                    compare(figure | {"work": "closure beside igraph"}, timing)
    latest.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
