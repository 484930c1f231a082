"""The edge lists that whole commands are timed on, each of any size."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

Columns = list[Any]


def uniform(edges: int) -> Columns:
    return list(np.random.default_rng(1).integers(edges // 30, size=(2, edges), dtype=np.int32))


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


def with_attributes(sources: Any, targets: Any) -> Columns:
    """Shuffles the edges, and adds weights with a long tail and the labels a to d."""
    random = np.random.default_rng(4)
    order = random.permutation(len(sources))
    weights = np.ceil(random.lognormal(3, 1, len(order))).astype(np.int32)
    labels = pa.array(list("aaaabbcd")).take(random.integers(8, size=len(order), dtype=np.int8))
    return [sources[order], targets[order], weights, labels]


def web(edges: int) -> Columns:
    """Directed and shallow, with hubs: ten edges a node."""
    random = np.random.default_rng(5)
    ids = random.permutation(edges // 10).astype(np.int32)
    ends = [ids[(random.random(edges) ** skew * len(ids)).astype(np.int32)] for skew in (2, 4)]
    return with_attributes(*ends)


def streets(edges: int) -> Columns:
    """Directed and deep: a honeycomb of two-way streets, of which one direction in ten is shut."""
    side = int((edges / 2.7) ** 0.5)
    nodes = np.arange(side * side, dtype=np.int32)
    east = nodes[nodes % side != side - 1]
    south = nodes[((nodes // side + nodes % side) % 2 == 0) & (nodes < side * (side - 1))]
    near, far = np.concatenate([east, south]), np.concatenate([east + 1, south + side])
    is_open = np.random.default_rng(6).random(2 * len(near)) < 0.9
    return with_attributes(np.append(near, far)[is_open], np.append(far, near)[is_open])


MAKERS: dict[str, Callable[[int], Columns]] = {
    "uniform": uniform,
    "weighted": weighted,
    "text": lambda edges: as_text(uniform(edges)),
    "chain": chain,
    "star": star,
    "triangles": triangles,
    "names": named_tree,
    "web": web,
    "streets": streets,
}


def make_file(folder: Path, name: str, size: int) -> Path:
    """Only a file with labels has a header."""
    path = folder / f"{name}-{size}.txt"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        columns = MAKERS[name](size)
        names = ["source", "target", "weight", "label"][: len(columns)]
        options = csv.WriteOptions(
            include_header="label" in names, delimiter=" ", quoting_style="none"
        )
        csv.write_csv(pa.table(columns, names=names), path.with_suffix(".part"), options)
        path.with_suffix(".part").rename(path)
    return path
