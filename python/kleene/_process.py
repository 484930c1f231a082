"""What all graphs of a process share: its engines, and the way through a fork."""

from __future__ import annotations

import glob
import os
import weakref
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import objects
from ._batch import parse_grammar, parse_rules
from ._errors import InputError
from ._ids import Ids
from ._table import Table

_MOST_THREADS = 1024


class Settings(NamedTuple):
    device: str = "auto"
    threads: int | None = None
    memory: int | str | None = None
    cache: bool = True


# Graphs with the same settings share an engine, and so its memory budget.
_engines: dict[Settings, _core.Engine] = {}
live_graphs: weakref.WeakSet[Ids] = weakref.WeakSet()


def engine_for(settings: Settings) -> _core.Engine:
    return _engines.get(settings) or _engines.setdefault(settings, _start(settings))


def _start(settings: Settings) -> _core.Engine:
    device, threads, memory, cache = settings
    if threads is not None and threads not in range(1, _MOST_THREADS + 1):
        raise InputError(f"threads must be from 1 to {_MOST_THREADS}, not {threads!r}")
    size = 0 if memory is None else _core.parse_memory_size(str(memory))
    if size is None:
        raise InputError(f"memory must be a size above zero, such as '8G', not {memory!r}")
    return _core.Engine(str(device), int(threads or 0), size, bool(cache))


def _start_afresh_in_child() -> None:
    """A child has no GPU, and none of the threads that may have held a lock."""
    for engine in _engines.values():
        _core.abandon(engine)
    _engines.clear()
    if _core.forget_running():
        parse_rules.cache_clear()
        parse_grammar.cache_clear()
        for ids in live_graphs:
            _core.abandon(ids.graph)
            ids.graph = ids.graph.detached()


def _add_nvidia_wheels() -> None:
    spec = find_spec("nvidia")
    for root in (spec and spec.submodule_search_locations) or ():
        for folder in glob.glob(os.path.join(glob.escape(root), "cu*", "lib")):
            _core.add_nvrtc_folder(folder)


def _table(names: str, rows: list[Any]) -> Table:
    columns = [[row[place] for row in rows] for place in range(len(names.split()))]
    arrays = [objects(each) if str in map(type, each) else np.array(each) for each in columns]
    return Table(dict(zip(names.split(), arrays, strict=True)), len(rows))


def devices() -> Table:
    """The CPU, then every GPU that works."""
    return _table("device name architecture processors memory_bytes", _core.devices())


def tune(device: str = "auto", *, threads: int | None = None) -> Table:
    """Measures each pass on a device, and keeps the evidence for this and later processes."""
    passes = engine_for(Settings(device, threads)).tune(_core.Control())
    return _table("pass workload off_ms on_ms", passes)


os.register_at_fork(after_in_child=_start_afresh_in_child)
_add_nvidia_wheels()
