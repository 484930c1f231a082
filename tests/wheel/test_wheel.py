import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]
JOB = """
import pathlib, kleene
assert (pathlib.Path(kleene.__file__).parent / "_core.pyi").exists()
print(kleene.read("graph.txt").hops("app")["value"])
"""


def test_a_wheel_gives_the_module_and_the_command_in_a_clean_environment(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    # This compiles with the commands of the main build, so its ccache has the objects.
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", ROOT)
    venv.create(tmp_path / "clean")
    python, command = tmp_path / "clean/bin/python", tmp_path / "clean/bin/kleene"
    run(*pip, "--python", python, "install", "--no-compile", *tmp_path.glob("*.whl"))

    (tmp_path / "graph.txt").write_text("app lib\nlib libc\n")
    assert run(python, "-I", "-c", JOB) == "[0 1 2]\n"
    assert run(command, "reach", "graph.txt", "--from", "app", "--count") == "3\n"
