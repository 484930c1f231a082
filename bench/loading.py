#!/usr/bin/env python3
"""Times `kleene info` on edge lists beside pyarrow, and on saved graphs beside a plain read."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

from graphs import make_file
from process import run

SIZES = {"uniform": 30_000_000, "weighted": 30_000_000, "text": 30_000_000, "names": 10_000_000}

READ_TABLE = """
import sys, time
from pyarrow import csv
options = csv.ReadOptions(autogenerate_column_names=True), csv.ParseOptions(delimiter=" ")
began = time.perf_counter()
csv.read_csv(sys.argv[1], *options)
print(time.perf_counter() - began)
"""


def read_table(path: Path) -> float:
    return float(subprocess.check_output([sys.executable, "-c", READ_TABLE, path]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="kleene")
    parser.add_argument("folder", type=Path, help="for the graphs, about 3 GB")
    parser.add_argument("--only", default="", help="a regular expression for the graphs' names")
    parser.add_argument("--repeats", type=int, default=3, help="the best is printed")
    arguments = parser.parse_args()
    repeats = range(arguments.repeats)

    def report(what: str, seconds: float, mebibytes: float) -> None:
        print(f"{what:<36}{seconds:8.3f} s{mebibytes:7.0f} MiB", flush=True)

    for name, size in SIZES.items():
        if not re.search(arguments.only, name):
            continue
        text = make_file(arguments.folder, name, size)
        saved = text.with_suffix(".kg")
        run([arguments.program, "convert", text, saved])
        read_bytes = ["dd", f"if={saved}", f"of={os.devnull}", "bs=1M"]
        for peer, seconds, path in (
            ("pyarrow", min(read_table(text) for _ in repeats), text),
            ("dd", min(run(read_bytes)[0] for _ in repeats), saved),
        ):
            report(f"{peer} {path.name}", seconds, path.stat().st_size / 2**20)
            report(
                f"info {path.name}", *min(run([arguments.program, "info", path]) for _ in repeats)
            )


if __name__ == "__main__":
    main()
