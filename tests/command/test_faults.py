"""Bad input and faults give a message and an exit code, and lose nothing."""

import contextlib
import os
import pty
import re
import resource
import signal
import time
from pathlib import Path

import pytest

from conftest import COMMAND

# Hours of work for any device.
ENDLESS = "distances ring.txt --from-all --from-all --from-all --count"
BANNER = "%%MatrixMarket matrix"


def write_ring(kleene, size=1_000_000):
    kleene.write("ring.txt", "".join(f"{v} {(v + 1) % size} 2\n" for v in range(size)))


def files(kleene):
    return sorted(path.name for path in kleene.folder.iterdir())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "subcommand"),
        ("walk deps.csv", "unknown subcommand 'walk'"),
        ("reach", "GRAPH"),
        ("reach deps.csv", "--from"),
        ("reach missing.csv --from a", "missing.csv"),
        ("reach deps.csv --from nobody", "nobody"),
        ("reach deps.csv --from app --to nobody", "nobody"),
        ("reach deps.csv --from app --labels runtime,nothing", "nothing"),
        ("reach deps.csv --from app --pattern (dev", "^"),
        ("reach deps.csv --from app --limit few", "few"),
        ("reach deps.csv --from app --limit nan", "nan"),
        ("reach deps.csv --from app --reverse --undirected", "--undirected"),
        ("reach deps.csv --from app --summary --count", "--count"),
        ("reach deps.csv --from app --summary -o out.npy", "npy"),
        ("reach deps.csv --from app --output-format xml", "xml"),
        ("reach deps.csv --from app --device tpu", "tpu"),
        ("reach deps.csv --from app --threads 0", "--threads"),
        ("reach deps.csv --from app --memory 0", "--memory"),
        ("reach deps.csv --from app --memory 8Q", "8Q"),
        ("reach deps.csv --from app --time-limit -1", "--time-limit"),
        ("reach deps.csv --from app --shape round", "lanes"),
        ("reach deps.csv --from app --pass graph.reorder=maybe", "maybe"),
        ("reach deps.csv --from app -o nowhere/out.tsv", "nowhere/out.tsv"),
        ("reach deps.csv --from app -o ./deps.csv", "is an input"),
        ("run - deps.csv --from app -o deps.csv", "is an input"),
        ("run - x.kl --nodes deps.csv --from app --stats deps.csv", "is an input"),
        ("cfl - deps.csv -o deps.csv", "is an input"),
        ("reach - --from-file -", "standard input"),
        ("convert deps.csv out.csv", ".kg"),
        ("dataflow deps.csv", "--gen"),
    ],
)
def test_bad_usage_names_its_cause(kleene, line, cause):
    assert cause in kleene.error(line)
    assert files(kleene) == ["deps.csv"]


def test_outputs_are_checked_before_anything_is_read_or_replaced(kleene):
    kleene.write("out.tsv", "earlier")
    line = "hops deps.csv --from app -o out.tsv --stats"
    assert "cannot write nowhere/s.json" in kleene.error(line, "nowhere/s.json")
    assert "Is a directory" in kleene.error(line, ".")
    assert "the same file" in kleene.error(line, "./out.tsv")
    assert kleene.read("out.tsv") == "earlier"
    assert "cannot write" in kleene.error("convert absent.csv nowhere/g.kg --threads 1")


def test_a_malformed_line_is_named(kleene):
    kleene.write("g.txt", "1 2\n2 3\n4\n")
    assert "g.txt:3" in kleene.error("reach g.txt --from 1")


def test_an_empty_list_gives_an_empty_table_and_a_warning(kleene):
    kleene.write("none.txt", "")
    out, err = kleene.run("reach deps.csv --from-file none.txt --fail-on-match")
    assert out == "query\tnode\n"
    assert "warning: none.txt lists no nodes" in err


def memory_cap(mebibytes):
    if b"__asan_init" in COMMAND.read_bytes():
        pytest.skip("the sanitizer needs terabytes of addresses")
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2)


@pytest.mark.parametrize(
    ("name", "text", "code", "cause"),
    [
        ("g.gr", f"p sp {10**12} 1\na 1 2 3\n", 2, "limit of 2147483647"),
        ("g.gr", f"p sp 2 {10**12}\na 1 2 3\n", 2, "cut off"),
        ("g.gr", f"p tw {10**9} 1\n1 2\n", 3, "memory|free"),
        ("g.graph", f"{10**12} 1\n2\n1\n", 2, "limit of 2147483647"),
        ("g.graph", f"2 {10**12}\n2\n1\n", 2, "cut off"),
        ("g.mtx", f"{BANNER} coordinate real general\n{10**12} {10**12} 0\n", 2, "limit of"),
        ("g.mtx", f"{BANNER} array real general\n{10**6} {10**6}\n1\n", 2, "cut off"),
        ("/dev/zero", None, 2, "NUL"),
    ],
)
def test_a_boastful_header_is_refused_in_little_memory(kleene, name, text, code, cause):
    if text:
        kleene.write(name, text)
    assert re.search(cause, kleene.error(f"info {name}", code=code, preexec_fn=memory_cap(128)))


def test_running_out_of_memory_leaves_the_earlier_output(kleene):
    kleene.write("g.txt", "".join(f"{v} {v + 1}\n" for v in range(1_000_000)))
    line = "hops g.txt --from 0 --limit 1 --count --threads 1 -o out.tsv"
    codes = set()
    for mebibytes in (24, 32, 48, 64, 96, 1024):
        kleene.write("out.tsv", "earlier")
        with kleene.start(line, preexec_fn=memory_cap(mebibytes)) as process:
            codes.add(process.wait(60))
            assert kleene.read("out.tsv") == ("2\n" if process.returncode == 0 else "earlier")
    assert codes == {0, 3}


def test_a_negative_cycle_leaves_the_earlier_output(on_device):
    on_device.write("g.csv", "src,dst,weight\nfine,end,1\nloop,back,1\nback,loop,-2\n")
    on_device.write("out.tsv", "earlier")
    assert "loop" in on_device.error("distances g.csv --from-all -o out.tsv", code=3)
    assert on_device.read("out.tsv") == "earlier"
    assert files(on_device) == ["deps.csv", "g.csv", "out.tsv"]


def test_a_budget_that_is_too_small(on_device):
    assert "bytes" in on_device.error("hops deps.csv --from app --memory 16", code=3)
    assert on_device("hops deps.csv --from app --memory 1.5GiB --count") == "5\n"


def test_cuda_never_falls_back(kleene):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    kleene.error("reach deps.csv --from app --device cuda", code=3, env=hidden)
    assert kleene("reach deps.csv --from app --count --device auto", env=hidden) == "5\n"


def test_a_full_disk(kleene):
    with open("/dev/full", "wb") as full:
        assert "No space left" in kleene.error("reach deps.csv --from app", stdout=full)

    write_ring(kleene, 1000)
    kleene.write("out.tsv", "earlier")
    message = kleene.error(
        "reach ring.txt --from-all -o out.tsv",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
    )
    assert "out.tsv" in message
    assert kleene.read("out.tsv") == "earlier"
    assert files(kleene) == ["deps.csv", "out.tsv", "ring.txt"]


def test_a_closed_pipe_ends_the_run_quietly(kleene):
    write_ring(kleene, 2000)
    with kleene.start("hops ring.txt --from-all") as process:
        assert process.stdout.readline() == b"query\tnode\tvalue\n"
        process.stdout.close()
        assert process.wait(60) == -signal.SIGPIPE
        assert process.stderr.read() == b""


def test_a_kill_leaves_the_earlier_output_and_nothing_else(kleene):
    write_ring(kleene, 20_000)
    kleene.write("out.tsv", "earlier")
    with kleene.start("hops ring.txt --from-all -o out.tsv") as process:
        counters = Path(f"/proc/{process.pid}/io")
        while int(re.search(r"wchar: (\d+)", counters.read_text())[1]) < 1_000_000:
            time.sleep(0.01)
        process.kill()
    assert kleene.read("out.tsv") == "earlier"
    assert files(kleene) == ["deps.csv", "out.tsv", "ring.txt"]


def test_the_time_limit(on_device):
    write_ring(on_device)
    began = time.monotonic()
    assert "time limit" in on_device.error(f"{ENDLESS} --time-limit 1", code=3)
    assert time.monotonic() - began < 2.5


def test_the_time_limit_ends_a_read_that_blocks(kleene):
    with kleene.start("reach - --from a --time-limit 0.1") as process:
        assert process.wait(60) == 3


def test_progress_shows_on_a_terminal_and_ctrl_c_leaves_the_earlier_output(on_device):
    write_ring(on_device, 100_000)
    on_device.write("out.tsv", "earlier")
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    with on_device.start(
        f"{ENDLESS} -o out.tsv --time-limit 100",
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        shown = b""
        while (
            not re.search(rb"of 300000 queries in .*, about .* left", shown)
            and process.poll() is None
        ):
            time.sleep(0.05)
            with contextlib.suppress(BlockingIOError):
                shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(1.5) == 130
    os.close(screen)
    os.close(terminal)
    assert on_device.read("out.tsv") == "earlier"
    assert files(on_device) == ["deps.csv", "out.tsv", "ring.txt"]
