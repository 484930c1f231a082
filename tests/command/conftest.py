import os
import subprocess
from pathlib import Path

import pytest

COMMAND = Path(os.environ.get("KLEENE_BUILD_DIR", "build")).resolve() / "kleene"
ROOT = Path(__file__).parents[2]


class Kleene:
    """Runs the real command in a folder of its own, which holds deps.csv."""

    def __init__(self, folder, device):
        self.folder = folder
        self.device = device
        self.write("deps.csv", (ROOT / "examples/deps.csv").read_bytes())

    def write(self, name, text):
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.folder / name).read_text()

    def start(self, line, *more, **options):
        words = [*line.split(), *more]
        solves = words and words[0] in (
            "reach",
            "hops",
            "distances",
            "components",
            "dataflow",
            "run",
            "cfl",
        )
        if solves and "--device" not in words:
            words += ["--device", self.device]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([COMMAND, *words], cwd=self.folder, **pipes | options)

    def run(self, line, *more, stdin=b"", code=0, **options):
        with self.start(line, *more, **options) as process:
            out, err = process.communicate(stdin, timeout=120)
        assert process.returncode == code, err
        return (out or b"").decode(errors="surrogateescape"), (err or b"").decode()

    def __call__(self, line, *more, **options):
        return self.run(line, *more, **options)[0]

    def rows(self, line, *more, **options):
        """The table with its header, as lines of words."""
        return self(line, *more, **options).replace("\t", " ").splitlines()

    def error(self, line, *more, code=2, **options):
        out, err = self.run(line, *more, code=code, **options)
        assert out == ""
        assert err.startswith("kleene: ")
        return err


@pytest.fixture(scope="session")
def has_gpu():
    return b"cuda:" in subprocess.check_output([COMMAND, "devices"])


@pytest.fixture
def kleene(tmp_path):
    return Kleene(tmp_path, "cpu")


@pytest.fixture(params=["cpu", "cuda"])
def on_device(request, tmp_path, has_gpu):
    if request.param == "cuda" and not has_gpu and os.environ.get("KLEENE_REQUIRE_GPU") != "1":
        pytest.skip("no GPU")
    return Kleene(tmp_path, request.param)
