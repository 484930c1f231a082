#!/usr/bin/env python3
"""Times `kleene cfl` on the program graphs of SPEC CPU 2017, with GraphBLAS beside it.

Each run is a process of its own. Its time is all that follows loading but for compiling kernels,
and its count must be the published one.
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

# The seconds that the faster of FastMatrixCFPQ and POCR takes on two cores, where either finishes.
PEER_SECONDS = {
    "aa/xz": 0.08,
    "aa/leela": 1.98,
    "aa/x264": 2.12,
    "aa/povray": 16.5,
    "vf/xz": 0.11,
    "vf/leela": 0.31,
    "vf/x264": 4.4,
}
TARGET_SECONDS = {
    "cpu": {name: peer / (10 if peer > 1 else 2) for name, peer in PEER_SECONDS.items()}
    | {"aa/omnetpp": 15, "aa/perlbench": 15},
    "cuda": {"aa/povray": 0.15, "aa/omnetpp": 1.5, "aa/perlbench": 1.5},
}


def check(solver: str, pairs: str, expected: str) -> None:
    if pairs != expected:
        sys.exit(f"{solver} counts {pairs} pairs, not {expected}")


def time_kleene(command: list[str], pairs: str) -> tuple[float, float]:
    """The seconds, and the process's peak memory in MiB."""
    with NamedTemporaryFile() as file:
        words = [*command, "--count", "--stats", file.name]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
            _, _, usage = os.wait4(process.pid, 0)
            check("Kleene", process.communicate()[0].strip(), pairs)
        stats = json.loads(Path(file.name).read_text())
    ms = stats["prepare_ms"] + stats["upload_ms"] + stats["solve_ms"]
    return ms / 1000, usage.ru_maxrss / 1024


def time_baseline(files: list[str], pairs: str, threads: int, patience: float) -> float | None:
    command = [sys.executable, str(Path(__file__).with_name("graphblas_cfl.py")), *files]
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    try:
        output = subprocess.check_output(command, text=True, env=environment, timeout=patience)
    except subprocess.TimeoutExpired:
        return None
    counted, seconds = output.split()
    check("GraphBLAS", counted, pairs)
    return float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the command kleene")
    parser.add_argument("data", type=Path, help="the folder of public test data")
    parser.add_argument("--graphs", nargs="*", default=sorted(TARGET_SECONDS["cpu"]))
    parser.add_argument("--device", choices=TARGET_SECONDS, default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--patience", type=float, default=60, help="GraphBLAS's seconds; 0 skips it"
    )
    arguments = parser.parse_args()
    with (arguments.data / "expected/cfl.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        counts = {(row["file"], row["grammar"]): row["pairs"] for row in rows}

    for name in arguments.graphs:
        job = (f"cpu17/{name}.g.gz", f"cfg_bench/{name[:2]}.cnf")
        files = [str(arguments.data / file) for file in job]
        command = [arguments.program, "cfl", *files, "--device", arguments.device]
        command += ["--threads", str(arguments.threads)]
        runs = [time_kleene(command, counts[job]) for _ in range(arguments.repeats)]
        seconds = statistics.median(run[0] for run in runs)
        line = f"{name:<14}{seconds:>8.3f} s{max(run[1] for run in runs):>6.0f} MiB"
        if target := TARGET_SECONDS[arguments.device].get(name):
            line += f", target {target:.3g} s {'met' if seconds <= target else 'MISSED'}"
        if arguments.patience:
            baseline = time_baseline(files, counts[job], arguments.threads, arguments.patience)
            line += "; GraphBLAS "
            line += f"{baseline:.2f} s, {baseline / seconds:.0f}x" if baseline else "did not finish"
        print(line, flush=True)


if __name__ == "__main__":
    main()
