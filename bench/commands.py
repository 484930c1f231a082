#!/usr/bin/env python3
"""Times whole commands, reading and writing included, and prints seconds and peak memory.

Each graph is made at two sizes a factor of ten apart, so that growth out of proportion shows.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

Columns = list[Any]


def uniform(edges: int) -> Columns:
    ends = np.random.default_rng(1).integers(edges // 30, size=(2, edges), dtype=np.int32)
    ends[0, 0] = 0
    return list(ends)


def weighted(edges: int) -> Columns:
    return [*uniform(edges), np.random.default_rng(2).integers(1, 256, edges, dtype=np.int32)]


def as_text(columns: Columns) -> Columns:
    """Gives ids such as pkg/1234567."""
    return [pc.binary_join_element_wise("pkg/", pa.array(c).cast(pa.string()), "") for c in columns]


def chain(nodes: int) -> Columns:
    return [np.arange(nodes - 1), np.arange(1, nodes)]


def star(leaves: int) -> Columns:
    return [np.zeros(leaves, np.int32), np.arange(1, leaves + 1)]


def triangles(count: int) -> Columns:
    nodes = np.arange(3 * count)
    return [nodes, nodes - nodes % 3 + (nodes + 1) % 3]


def named_tree(nodes: int) -> Columns:
    """A random tree in random order."""
    random = np.random.default_rng(3)
    children = random.permutation(nodes - 1) + 1
    return as_text([random.integers(children), children])


# The maker, its larger size, and the commands.
GRAPHS: dict[str, tuple[Callable[[int], Columns], int, list[str]]] = {
    "uniform": (uniform, 30_000_000, ["hops {} --from 0"]),
    "weighted": (weighted, 30_000_000, ["distances {} --from 0"]),
    "text": (lambda edges: as_text(uniform(edges)), 30_000_000, ["hops {} --from pkg/0"]),
    "chain": (chain, 10_000_000, ["hops {} --from 0", "components {} --strong"]),
    "star": (star, 50_000_000, ["hops {} --from 0", "reach {} --from-all --count"]),
    "triangles": (triangles, 1_000_000, ["components {}", "hops {} --from-all --summary"]),
    "names": (named_tree, 10_000_000, ["hops {} --from pkg/0", "reach {} --from-all --per-node"]),
}

READ_TABLE = """
import sys, time
from pyarrow import csv
options = csv.ReadOptions(autogenerate_column_names=True), csv.ParseOptions(delimiter=" ")
began = time.perf_counter()
csv.read_csv(sys.argv[1], *options)
print(time.perf_counter() - began)
"""


def make_file(folder: Path, name: str, size: int) -> Path:
    path = folder / f"{name}-{size}.txt"
    if not path.exists():
        columns = GRAPHS[name][0](size)
        table = pa.table(columns, names=[str(place) for place in range(len(columns))])
        options = csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
        csv.write_csv(table, path.with_suffix(".part"), options)
        path.with_suffix(".part").rename(path)
    return path


def run(command: list[str]) -> tuple[float, float]:
    """Seconds and peak MiB. GNU time forks the command, so Python's own memory does not count."""
    began = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    return time.perf_counter() - began, int(done.stderr.split()[-1]) / 1024


def read_table(path: Path) -> float:
    return float(subprocess.check_output([sys.executable, "-c", READ_TABLE, path]))


def read_bytes(path: Path) -> float:
    return run(["dd", f"if={path}", f"of={os.devnull}", "bs=1M"])[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="kleene")
    parser.add_argument("folder", type=Path, help="for the graphs, about 6 GB")
    parser.add_argument("--only", default="", help="a regular expression for NAME-SIZE")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--repeats", type=int, default=3, help="the best is printed")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    repeats = range(arguments.repeats)

    def report(line: str, path: Path, *options: str) -> None:
        command = [arguments.program, *(word.format(path) for word in line.split()), *options]
        seconds, mebibytes = min(run(command) for _ in repeats)
        print(f"{line.format(path.name):<56}{seconds:8.3f} s{mebibytes:7.0f} MiB", flush=True)

    for name, (_, largest, lines) in GRAPHS.items():
        for size in (largest // 10, largest):
            if not re.search(arguments.only, f"{name}-{size}"):
                continue
            text = make_file(arguments.folder, name, size)
            saved = text.with_suffix(".kg")
            print(f"{'pyarrow ' + text.name:<56}{min(read_table(text) for _ in repeats):8.3f} s")
            report("info {}", text)
            run([arguments.program, "convert", str(text), str(saved)])
            seconds = min(read_bytes(saved) for _ in repeats)
            print(
                f"{'dd ' + saved.name:<56}{seconds:8.3f} s{saved.stat().st_size / 2**20:7.0f} MiB"
            )
            report("info {}", saved)
            for line in lines:
                report(line, text, "--device", arguments.device)


if __name__ == "__main__":
    main()
