"""Progress and time limits. Runs stay on their callers' threads, and one thread watches them."""

from __future__ import annotations

import os
import sys
import threading
import time
from contextlib import suppress
from types import TracebackType
from typing import Any, Protocol

from ._errors import InputError, Interrupted

_TICK = 0.05
#: A shorter run shows no progress unless it is asked to.
_QUIET_SECONDS = 1.0
_IDLE_TICKS = 40


class Progress(Protocol):
    @property
    def queries_done(self) -> int: ...
    def cancel(self) -> None: ...


def _has_audience() -> bool:
    isatty = getattr(sys.stderr, "isatty", None)
    return "ipykernel" in sys.modules or (isatty is not None and isatty())


class Watch:
    """Around a run: cancels it at its time limit, and shows a bar once it proves long."""

    __slots__ = ("_bar", "_began", "_limit", "_lock", "_quiet", "_run", "_total", "_watched")

    def __init__(
        self, run: Progress, total: int, progress: bool | None, limit: float | None
    ) -> None:
        shows = total > 1 and _has_audience() if progress is None else progress
        self._watched = shows or limit is not None
        if not self._watched:
            return
        if limit is not None and not limit > 0:
            raise InputError(f"time_limit must be a number of seconds above zero, not {limit}")
        self._run, self._total, self._limit = run, total, limit
        self._quiet = (0.0 if progress else _QUIET_SECONDS) if shows else None
        self._bar: Any = None
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        if self._watched:
            self._began = time.monotonic()
            _watcher.add(self)

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if not self._watched:
            return
        _watcher.watches.discard(self)
        with self._lock:
            self._quiet = None
            if self._bar is not None:
                self._bar.update(self._run.queries_done - self._bar.n)
                self._bar.close()
        if kind is Interrupted:
            raise Interrupted(f"stopped at the time limit of {self._limit} s") from None

    def tick(self) -> None:
        spent = time.monotonic() - self._began
        if self._limit is not None and spent >= self._limit:
            self._run.cancel()
        with self._lock:
            if self._quiet is None or spent < self._quiet:
                return
            done = self._run.queries_done
            if self._bar is None:
                from tqdm.auto import tqdm

                self._bar = tqdm(total=self._total, initial=done, unit=" queries", leave=False)
            self._bar.update(done - self._bar.n)


class _Watcher:
    """Its thread ends when it has been idle for a while."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.watches: set[Watch] = set()
        self._lock = threading.Lock()
        self._awake = False

    def add(self, watch: Watch) -> None:
        with self._lock:
            if not self._awake:
                threading.Thread(target=self._look_in, name="kleene-watch", daemon=True).start()
                self._awake = True
            self.watches.add(watch)

    def _look_in(self) -> None:
        idle = 0
        while True:
            time.sleep(_TICK)
            with self._lock:
                watches = list(self.watches)
                idle = 0 if watches else idle + 1
                if idle > _IDLE_TICKS:
                    self._awake = False
                    return
            for watch in watches:
                # A closed stderr must not put an end to the time limits.
                with suppress(OSError, ValueError):
                    watch.tick()


_watcher = _Watcher()
os.register_at_fork(after_in_child=_watcher.reset)
