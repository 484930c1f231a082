"""Thousands of reach, hop and distance queries over one graph, on a GPU or the CPU.

>>> graph = kleene.read("deps.csv")
>>> graph.hops(["libc6", "zlib1g"], reverse=True, output="summary").to_pandas()
"""

from ._errors import ConvergenceError, DeviceError, Error, InputError, Interrupted
from ._errors import MemoryError as MemoryError
from ._graph import Graph, read
from ._process import devices, tune
from ._table import Table

# MemoryError is left out, so that `import *` does not hide the built-in one.
__all__ = [
    "ConvergenceError",
    "DeviceError",
    "Error",
    "Graph",
    "InputError",
    "Interrupted",
    "Table",
    "devices",
    "read",
    "tune",
]
