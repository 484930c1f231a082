#!/usr/bin/env python3
"""Which of this machine's packages have the most transitive dependants?

Turns apt's package lists into a labelled graph, and asks Kleene about every package at once.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

RELATIONS = ("Pre-Depends", "Depends", "Recommends", "Suggests")
FIELD = re.compile(rf"^(Package|Provides|{'|'.join(RELATIONS)}): (.*)", re.MULTILINE)
NAME = re.compile(r"[^\s:(]+")
SHOWN = 15

Package = dict[str, str]


def read_packages() -> dict[str, Package]:
    listing = subprocess.check_output(["apt-cache", "dumpavail"], text=True, errors="replace")
    records = (dict(FIELD.findall(stanza)) for stanza in listing.split("\n\n"))
    return {record["Package"]: record for record in records if record}


def names(field: str, separator: str) -> list[str]:
    """The names in `a (>= 1) | b:any`, without versions and architectures."""
    return [match[0] for item in field.split(separator) if (match := NAME.search(item))]


def edges(packages: dict[str, Package]) -> Iterator[tuple[str, str, str]]:
    """A clause with one candidate is labelled by its relation, and any other is a `choice`."""
    providers = defaultdict(list)
    for name, package in packages.items():
        for virtual in names(package.get("Provides", ""), ","):
            providers[virtual].append(name)

    for name, package in packages.items():
        for relation in RELATIONS:
            for clause in package.get(relation, "").split(","):
                candidates = dict.fromkeys(
                    real
                    for wanted in names(clause, "|")
                    for real in ([wanted] if wanted in packages else providers[wanted])
                )
                label = relation.lower() + ("" if len(candidates) == 1 else "-choice")
                for candidate in candidates:
                    yield name, candidate, label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kleene", help="the command")
    parser.add_argument("graph", type=Path, help="where to write the graph")
    arguments = parser.parse_args()

    rows = ["\t".join(edge) for edge in edges(read_packages())]
    if not rows:
        sys.exit("apt has no package lists: run `apt-get update`")
    arguments.graph.write_text("\n".join(["source\ttarget\tlabel", *rows, ""]))

    stats_path = arguments.graph.with_suffix(".stats.json")
    command = [arguments.kleene, "reach", str(arguments.graph), "--from-all", "--reverse"]
    command += ["--labels", "depends,pre-depends", "--summary", "--stats", str(stats_path)]
    print("$", shlex.join(command), flush=True)
    began = time.perf_counter()
    table = subprocess.check_output(command, text=True)
    whole_ms = 1000 * (time.perf_counter() - began)
    stats = json.loads(stats_path.read_text())

    # Each package reaches itself.
    lines = (line.split("\t") for line in table.splitlines()[1:])
    dependants = {name: int(reached) - 1 for name, reached in lines}
    print(f"\n{'package':<28}{'dependants':>12}")
    for name in sorted(dependants, key=lambda name: (-dependants[name], name))[:SHOWN]:
        print(f"{name:<28}{dependants[name]:>12,}")
    print(
        f"\n{len(dependants):,} packages, {len(rows):,} edges, {sum(dependants.values()):,} "
        f"dependent pairs, all exact.\nSolved in {stats['solve_ms']:.0f} ms on {stats['device']}; "
        f"the whole command took {whole_ms:.0f} ms."
    )


if __name__ == "__main__":
    main()
