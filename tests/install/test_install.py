import os
import subprocess
from pathlib import Path


def test_another_project_finds_the_installed_library(tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    for arguments in (
        ["--install", os.environ["KLEENE_BUILD_DIR"], "--prefix", prefix],
        ["-S", Path(__file__).parent, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", build],
    ):
        subprocess.run(["cmake", *arguments], check=True)

    graph = tmp_path / "graph.txt"
    graph.write_text("app lib\nlib libc\n")
    expected = b"query\tnode\tvalue\napp\tapp\t0\napp\tlib\t1\napp\tlibc\t2\n"
    assert subprocess.check_output([build / "consumer", graph]) == expected
    command = [prefix / "bin/kleene", "hops", graph, "--from", "app"]
    assert subprocess.check_output(command) == expected
