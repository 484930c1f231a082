"""Each worked example prints what its page shows."""

import re
import shlex
import shutil
import subprocess

import pytest

from conftest import COMMAND, ROOT


@pytest.mark.parametrize("name", ["access_audit", "blast_radius", "taint", "liveness"])
def test_the_page_of(on_device, name):
    folder = on_device.folder
    shutil.copytree(ROOT / "examples" / name, folder, dirs_exist_ok=True)
    shown = re.findall(r"^\$ (.*)\n([^$`]*)", on_device.read("README.md"), re.M)
    assert {line.split()[0] for line, _ in shown} == {"kleene", f"example_{name}"}
    for line, expected in shown:
        program, *words = shlex.split(line)
        if program == "kleene":
            printed = on_device("", *words)
        else:
            printed = subprocess.check_output(COMMAND.with_name(program), cwd=folder, text=True)
        assert printed.split() == expected.split(), line
