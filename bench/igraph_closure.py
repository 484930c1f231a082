#!/usr/bin/env python3
"""Times `igraph_count_reachable` on an exported graph, in a process of its own for its peak memory.

igraph's Python package does not offer the function, so this calls the C library, version 1.
"""

import ctypes
import json
import sys
import time
from array import array
from pathlib import Path

OUT = 1


def peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def main(library: str, folder: Path) -> None:
    igraph = ctypes.CDLL(library)
    offsets = array("I", (folder / "offsets.u32").read_bytes())
    heads = array("I", (folder / "targets.u32").read_bytes())
    nodes = len(offsets) - 1
    ends = array("q")
    for tail in range(nodes):
        for head in heads[offsets[tail] : offsets[tail + 1]]:
            ends.extend((tail, head))
    address, length = ends.buffer_info()

    vector = ctypes.POINTER(ctypes.c_int64) * 3
    edges, counts, graph = vector(), vector(), ctypes.create_string_buffer(1024)
    igraph.igraph_vector_int_init_array(edges, ctypes.c_void_p(address), ctypes.c_int64(length))
    igraph.igraph_vector_int_init(counts, ctypes.c_int64(0))
    igraph.igraph_create(graph, edges, ctypes.c_int64(nodes), True)

    began = time.perf_counter()
    igraph.igraph_count_reachable(graph, counts, OUT)
    ms = 1000 * (time.perf_counter() - began)
    print(json.dumps({"ms": ms, "reached": sum(counts[0][:nodes]), "peak_bytes": peak_bytes()}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
