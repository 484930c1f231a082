"""Kleene as a guest in the process. Time limits here only keep a hang from lasting."""

import doctest
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import kleene
from support import ROOT, lattice, rows


@pytest.fixture
def slow(device):
    return lattice(700, device=device, cache=False)


@pytest.mark.parametrize("options", [{"output": "summary"}, {"output": "chunks", "to": 0}])
def test_ctrl_c_stops_a_run_and_leaves_the_graph_usable(slow, options):
    expected = rows(slow.distances(5, output="summary"))
    # The timer needs the GIL.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        list(slow.distances(time_limit=30, **options))
    assert rows(slow.distances(5, output="summary")) == expected


def test_a_handler_that_raises_nothing_lets_the_run_go_on():
    heard = []
    before = signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    try:
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(kleene.Interrupted, match="time limit"):
            lattice(400).distances(output="count", time_limit=0.5)
    finally:
        signal.signal(signal.SIGINT, before)
    assert heard == [True]


def test_progress_is_shown_only_if_wanted(slow, capfd):
    for progress in (None, True):
        with pytest.raises(kleene.Interrupted):
            slow.distances(output="count", progress=progress, time_limit=0.3)
        assert ("/490000" in capfd.readouterr().err) == bool(progress)


def test_threads_share_a_graph(device):
    graph = lattice(30, device=device, cache=False)
    with ThreadPoolExecutor(4) as pool:
        lines = list(pool.map(lambda node: graph.distances(node, output="dense")[0], range(200)))
    assert (graph.distances(range(200), output="dense") == lines).all()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("busy", [False, True])
def test_a_forked_child_works_on_the_cpu(device, busy):
    graph = lattice(300, device=device, cache=False)
    expected = rows(graph.hops(range(64), output="summary"))
    done = threading.Event()

    def keep_busy():
        while busy and not done.is_set():
            lattice(20, device=device).distances(output="count")
            graph.hops(7, reverse=True, output="count")

    def child():
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(60)
        if device == "cuda":
            with pytest.raises(kleene.DeviceError, match="forked"):
                graph.hops(0)
        on_cpu = graph if device == "cpu" else graph.to("auto")
        return rows(on_cpu.hops(range(64), output="summary")) == expected

    with ThreadPoolExecutor() as pool:
        pool.submit(keep_busy)
        try:
            for _ in range(4):
                if (process := os.fork()) == 0:
                    with suppress(BaseException):
                        os._exit(0 if child() else 1)
                    os._exit(2)
                assert os.waitpid(process, 0)[1] == 0
        finally:
            done.set()
    assert rows(graph.hops(range(64), output="summary")) == expected


def test_the_interpreter_exits_quietly_with_runs_under_way(device):
    script = f"""
import sys, threading, numpy, kleene
assert not {{"scipy", "pandas", "pyarrow", "tqdm", "distributed"}} & sys.modules.keys()
ring = kleene.Graph.from_edges(range(1000), numpy.roll(range(1000), 1)).to({device!r}, cache=False)
chunks = ring.hops(output="chunks", chunk_rows=10)
next(chunks)
def ask(graph, sources):
    while True:
        graph.hops(sources, output="count")
threading.Thread(target=ask, args=(ring, 0), daemon=True).start()
threading.Thread(target=ask, args=(ring.to(threads=2), [0] * 10**5), daemon=True).start()
ring.hops(0)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_the_manual(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = (ROOT / page).read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert (failed, tried > 0) == (0, True)


def test_nvrtc_is_sought_first_where_the_extras_put_it(tmp_path, monkeypatch):
    for file in ("cu13/lib/libnvrtc.so.13", "cuda_nvrtc/lib/libnvrtc.so.12"):
        (tmp_path / "nvidia" / file).parent.mkdir(parents=True)
        (tmp_path / "nvidia" / file).write_text("no library")
    (tmp_path / "nvidia/__init__.py").touch()
    monkeypatch.delenv("KLEENE_NVRTC", raising=False)
    monkeypatch.setenv("KLEENE_CACHE_DIR", str(tmp_path))
    script = f"""
import sys
sys.path.insert(0, {str(tmp_path)!r})
import kleene
kleene.Graph.from_edges([0], [1]).emit({str(ROOT / "examples/rules/widest.kl")!r}, "ptx")
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "DeviceError" in ended.stderr
    assert str(tmp_path / "nvidia") in ended.stderr
