#!/usr/bin/env python3
"""Times `igraph_count_reachable` on an exported graph, in a process of its own for its peak memory.

igraph's Python package does not offer the function, so this calls the C library, version 1.
"""

import ctypes
import json
import sys
import time
from pathlib import Path

import numpy as np

OUT = 1


def peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def main(library: str, folder: Path) -> None:
    igraph = ctypes.CDLL(library)
    offsets = np.fromfile(folder / "offsets.u32", np.int32)
    heads = np.fromfile(folder / "targets.u32", np.int32)
    nodes = len(offsets) - 1
    ends = np.column_stack([np.repeat(np.arange(nodes, dtype=np.int64), np.diff(offsets)), heads])

    vector = ctypes.POINTER(ctypes.c_int64) * 3
    edges, counts, graph = vector(), vector(), ctypes.create_string_buffer(1024)
    igraph.igraph_vector_int_init_array(edges, ends.ctypes, ctypes.c_int64(ends.size))
    igraph.igraph_vector_int_init(counts, ctypes.c_int64(0))
    igraph.igraph_create(graph, edges, ctypes.c_int64(nodes), True)

    began = time.perf_counter()
    igraph.igraph_count_reachable(graph, counts, OUT)
    ms = 1000 * (time.perf_counter() - began)
    print(json.dumps({"ms": ms, "reached": sum(counts[0][:nodes]), "peak_bytes": peak_bytes()}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
