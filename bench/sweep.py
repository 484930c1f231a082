#!/usr/bin/env python3
"""Times each feature as a whole command, through Python and inside the library, on each device.

The command reads the text file and writes its table to a file, and all devices must write the same
bytes. Python repeats its call on a graph that is loaded. `library` is that call's `solve_ms`.
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from graphs import make_file
from process import run

import kleene

ROOT = Path(__file__).resolve().parent.parent
# The name of a method, and its keywords. Without `sources`, every node is one.
Call = tuple[str, dict[str, Any]]
Edges = list[list[str]]


def features(edges: Edges) -> dict[str, Call]:
    """`edges` are the file's first 1024."""
    many = [edge[0] for edge in edges]
    one, few = many[:1], many[:64]
    totals = {"sources": many, "output": "summary"}
    facts = {f"f{place}": [node] for place, node in enumerate(many)}
    kills = {fact: many[place % 64 :: 64] for place, fact in enumerate(facts)}
    cuts = [{"from": [edge[0]], "cut": [edge[:2]]} for edge in edges]
    pairs = [{"from": [start], "to": [end]} for start, end in zip(few, many[-64:], strict=True)]
    return {
        "hops, one source": ("hops", {"sources": one}),
        "distances, one source": ("distances", {"sources": one}),
        "hops, 1024 sources": ("hops", totals),
        "distances, 64 sources": ("distances", {**totals, "sources": few}),
        "reach per node, reversed": ("reach", {**totals, "output": "per_node", "reverse": True}),
        "a 64 by 64 table": ("distances", {"sources": few, "to": many[-64:]}),
        "rows within two hops": ("hops", {"sources": many, "limit": 2}),
        "1024 cuts": ("hops", {"queries": cuts, "output": "summary"}),
        "labels and avoided nodes": ("hops", {**totals, "labels": list("abc"), "avoid": few}),
        "a pattern": ("hops", {**totals, "sources": few, "pattern": "(a|b|c)*/d/(a|b|c)*"}),
        "64 paths": ("distances", {"queries": pairs, "paths": True}),
        "weak components": ("components", {}),
        "strong components": ("components", {"strong": True}),
        "closure size": ("reach", {"output": "count"}),
        "1024 dataflow facts": ("dataflow", {"gen": facts, "kill": kills, "output": "summary"}),
        "rules, 64 sources": (
            "run",
            {"rules": ROOT / "examples/rules/widest.kl", **totals, "sources": few},
        ),
        "a grammar, 64 sources": ("cfl", {"grammar": "S -> c S d | b", **totals, "sources": few}),
        "undirected hops, one source": ("hops", {"sources": one, "undirected": True}),
        "hops from every node, totals": ("hops", {"output": "summary"}),
        "hops from every node, rows": ("hops", {}),
        "hops from every node, per node": ("hops", {"output": "per_node"}),
    }


AT_SCALE = "undirected|hops from every"
# Each graph's sizes, and which features run on it. Among hubs the grammar needs all pairs.
SWEEP = {
    "web": ((3_000, 30_000_000), f"^(?!{AT_SCALE}|a grammar)"),
    "streets": ((3_000, 3_000_000), f"^(?!{AT_SCALE})"),
    "chain": ((1_000_000, 10_000_000), "^hops, one|components|closure"),
    "star": ((5_000_000, 50_000_000), "^hops, one|weak|closure|every node, totals"),
    "triangles": ((100_000, 1_000_000), "weak|every node"),
    "names": ((1_000_000, 10_000_000), "undirected|closure|every node, per node"),
}


def words_of(call: Call, scratch: Path) -> Iterator[object]:
    """The same call as the command's arguments after the graph."""
    kind, keywords = call

    def as_file(name: str, lines: Any) -> Path:
        (scratch / name).write_text("".join(f"{line}\n" for line in lines))
        return scratch / name

    if kind in ("reach", "hops") and not keywords.keys() & {"sources", "queries"}:
        yield "--from-all"
    for key, value in keywords.items():
        if key == "rules":
            yield value
        elif key == "grammar":
            yield as_file(key, [value])
        elif key in ("sources", "to", "avoid"):
            yield from (f"--{key.replace('sources', 'from')}-file", as_file(key, value))
        elif key in ("gen", "kill"):
            rows = (f"{fact} {node}" for fact, nodes in value.items() for node in nodes)
            yield from (f"--{key}", as_file(key, ["fact node", *rows]))
        elif key == "queries":
            yield from ("--queries", as_file(key, map(json.dumps, value)))
        elif key == "output":
            yield f"--{value.replace('_', '-')}"
        else:
            yield f"--{key}"
            if value is not True:
                yield ",".join(value) if key == "labels" else value


def time_command(command: list[object], scratch: Path, repeats: int) -> dict[str, Any]:
    table, stats = scratch / "table", scratch / "stats.json"
    runs = []
    for _ in range(repeats):
        with table.open("wb") as output:
            runs.append(run([*command, "--stats", stats], output))
    with table.open("rb") as written:
        digest = hashlib.file_digest(written, "sha1").hexdigest()
    seconds, mebibytes = min(runs)
    return {"s": seconds, "mib": mebibytes, "digest": digest, **json.loads(stats.read_text())}


def time_python(graph: kleene.Graph, call: Call) -> dict[str, Any]:
    """The best of a first call and, unless that takes seconds, as many more as fit 100 ms."""

    def timed() -> tuple[float, float]:
        began = time.perf_counter()
        getattr(graph, call[0])(**call[1])
        return (time.perf_counter() - began) * 1e3, graph.stats["solve_ms"]

    calls = [timed()]
    while calls[0][0] < 2000 and len(calls) < 100 and sum(ms for ms, _ in calls[1:]) < 100:
        calls.append(timed())
    return dict(zip(("python_ms", "library_ms"), min(calls), strict=True))


def first_edges(path: Path) -> list[list[Any]]:
    with path.open() as lines:
        rows = [line.split()[:2] for line in islice(lines, 1, 1025)]
    return [[int(word) if word.isdigit() else word for word in row] for row in rows]


def sweep(path: Path, wanted: str, arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    scratch = arguments.folder
    graphs: dict[str, kleene.Graph] = {}
    for feature, call in features(first_edges(path)).items():
        if not (re.search(wanted, feature) and re.search(arguments.only, f"{path.stem} {feature}")):
            continue
        command = [arguments.program, call[0], path, *words_of(call, scratch)]
        digests = set()
        for device in arguments.devices:
            options = ["--device", device, "--time-limit", arguments.time_limit]
            row = {"graph": path.stem, "feature": feature, "asked": device}
            try:
                row |= time_command(command + options, scratch, arguments.repeats)
            except subprocess.CalledProcessError as error:
                yield row | {"failure": error.stderr.decode().splitlines()[0]}
                continue
            digests.add(row["digest"])
            if len(digests) > 1:
                row["failure"] = "WRONG ANSWER: the devices differ"
            elif device != "auto":
                if device not in graphs:
                    graphs[device] = kleene.read(path, device=device, cache=False)
                row |= time_python(graphs[device], call)
            yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="kleene")
    parser.add_argument("folder", type=Path, help="for the graphs, about 3 GB")
    parser.add_argument("--only", default="", help="a regular expression for 'NAME-SIZE FEATURE'")
    parser.add_argument("--devices", nargs="+", default=["cpu"], help="auto times no Python")
    parser.add_argument("--repeats", type=int, default=3, help="of a command; the best is printed")
    parser.add_argument("--time-limit", type=float, default=60, help="seconds for a command")
    parser.add_argument("--json", type=argparse.FileType("a"), help="takes each row, with --stats")
    arguments = parser.parse_args()

    print(f"{'':<56}{'command':>10}{'MiB':>7}{'Python, ms':>12}{'library, ms':>12}")
    failed = False
    for name, (sizes, wanted) in SWEEP.items():
        for size in sizes:
            for row in sweep(make_file(arguments.folder, name, size), wanted, arguments):
                failed |= "failure" in row
                figures = row.get("failure") or f"{row['s']:8.3f} s{row['mib']:7.0f}" + "".join(
                    f"{row[key]:12.3f}" for key in ("python_ms", "library_ms") if key in row
                )
                print(
                    f"{row['graph']:<19}{row['feature']:<32}{row['asked']:<5}{figures}", flush=True
                )
                if arguments.json:
                    print(json.dumps(row), file=arguments.json, flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
