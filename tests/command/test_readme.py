import re
import shlex

from conftest import ROOT


def test_each_example_prints_what_the_readme_shows(kleene):
    (kleene.folder / "examples").symlink_to(ROOT / "examples")
    shown = re.findall(r"^\$ build/kleene (.*)\n([^$`]*)", (ROOT / "README.md").read_text(), re.M)
    assert shown
    for line, table in shown:
        assert kleene("", *shlex.split(line)).split() == table.split()
