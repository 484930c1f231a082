"""Times a whole process."""

import subprocess
import time
from collections.abc import Sequence
from typing import IO


def run(
    command: Sequence[object], output: int | IO[bytes] = subprocess.DEVNULL
) -> tuple[float, float]:
    """Seconds and peak MiB. GNU time forks the command, so Python's own memory does not count."""
    began = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *map(str, command)], stdout=output, stderr=subprocess.PIPE, check=True
    )
    return time.perf_counter() - began, int(done.stderr.split()[-1]) / 1024
