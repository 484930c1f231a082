#!/usr/bin/env python3
"""Times one batch on a Dask cluster of this machine as it grows, each worker with one thread."""

import argparse
import time
from typing import Any

import numpy as np
from distributed import Client, LocalCluster

import kleene


def seconds_for(graph: Any, sources: range) -> tuple[float, Any]:
    began = time.perf_counter()
    sums = graph.distances(sources, output="summary")["sum"]
    return time.perf_counter() - began, sums


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=2048)
    arguments = parser.parse_args()
    nodes, sources = arguments.nodes, range(arguments.queries)
    random = np.random.default_rng(1)
    columns = *random.integers(0, nodes, (2, 4 * nodes)), random.integers(1, 256, 4 * nodes)
    graph = kleene.Graph.from_edges(*columns, nodes=nodes, device="cpu", threads=1, cache=False)
    alone, expected = seconds_for(graph, sources)
    print(f"no cluster: {alone:.2f} s")

    cluster = LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client, graph.distribute(client) as spread:
        for workers in sorted(arguments.workers):
            cluster.scale(workers)
            client.wait_for_workers(workers)
            seconds, sums = seconds_for(spread, sources)
            if not np.array_equal(sums, expected):
                raise SystemExit("the cluster's answer differs")
            print(f"{workers} workers: {seconds:.2f} s, {alone / seconds:.2f}x", flush=True)


if __name__ == "__main__":
    main()
