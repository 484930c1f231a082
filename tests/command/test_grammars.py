import csv
import json
import os
import re
import shlex
from pathlib import Path

import pytest

from conftest import ROOT

DATA = Path(os.environ.get("KLEENE_TEST_DATA", "absent")).resolve()
FLOWS = ROOT / "examples/calls/flows.csv"
TAINT = ROOT / "grammars/taint.cfg"


def test_the_manual_and_the_example_print_what_they_show(kleene):
    for folder in ("examples", "grammars"):
        (kleene.folder / folder).symlink_to(ROOT / folder)
    for page in ("docs/grammars.md", "examples/calls/README.md"):
        shown = re.findall(r"^\$ kleene (.*)\n([^$`]*)", (ROOT / page).read_text(), re.M)
        assert shown
        for line, table in shown:
            assert kleene("", *shlex.split(line)).split() == table.split()


def test_every_node_is_a_source_unless_some_are_given(on_device):
    assert on_device("cfl --count", FLOWS, ROOT / "grammars/value_flow.cfg") == "11\n"
    rows = on_device.rows("cfl --from banner --merge --summary", FLOWS, TAINT)
    assert rows == ["query reached", "merged 5"]


def test_a_gate_fails_on_a_true_flow_only(on_device):
    line = "cfl --from request --fail-on-match --paths --output-format jsonl --to"
    assert on_device(line, "html.body", FLOWS, TAINT) == ""
    assert json.loads(on_device(line, "sql.query", FLOWS, TAINT, code=1))["edges"] == [0, 2, 3, 5]


def test_faults_are_named(kleene):
    kleene.write("bad.cfg", "S -> a\nS -> b |\n")
    assert "bad.cfg:2:8: " in kleene.error("cfl deps.csv bad.cfg")
    kleene.write("typo.cfg", "S -> runtme")
    out, err = kleene.run("cfl deps.csv typo.cfg --count")
    assert (out, 'warning: the terminal "runtme"' in err) == ("0\n", True)
    assert "at least" in kleene.error("cfl --count --memory 1K", FLOWS, TAINT, code=3)


def table(name):
    if not DATA.is_dir():
        return []
    with (DATA / "expected" / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("row", table("cfl.tsv"), ids=lambda row: f"{row['file']}-{row['grammar']}")
def test_program_graphs_give_their_counts(on_device, row):
    grammars = [DATA / row["grammar"]]
    if int(row["pairs"]) < 10**8:
        shipped = {"aa": "alias", "vf": "value_flow", "taint": "taint"}[grammars[0].stem]
        grammars.append(ROOT / "grammars" / f"{shipped}.cfg")
    for grammar in grammars:
        assert on_device("cfl --count", DATA / row["file"], grammar).strip() == row["pairs"]


@pytest.mark.parametrize("row", table("rdf_cfpq.tsv"), ids=lambda row: row["file"])
def test_ontologies_give_their_counts(on_device, row):
    def nested(*pairs):
        return "S -> " + " | ".join(f"{left} S {right} | {left} {right}" for left, right in pairs)

    classes, types = ("subClassOf_r", "subClassOf"), ("type_r", "type")
    grammars = {
        "subClassOf": nested(classes),
        "subClassOf_type": nested(classes, types),
        "type": nested(types),
        "broaderTransitive": nested(("broaderTransitive", "broaderTransitive_r")),
    }
    for column, text in grammars.items():
        if row[column] != "-":
            on_device.write("query.cfg", text)
            assert on_device("cfl --count", DATA / row["file"], "query.cfg").strip() == row[column]


@pytest.mark.parametrize("case", sorted(DATA.glob("cfpq_pyalgo/*/")), ids=lambda case: case.name)
def test_published_pairs(on_device, case):
    rows = on_device.rows("cfl", next(case.glob("*.g")), next(case.glob("*.cnf")))[1:]
    expected = (case / "expected_all_pairs_reachability.txt").read_text().replace("\t", " ")
    assert sorted(rows) == sorted(expected.splitlines())


def test_a_kernel_that_pauses_gives_the_same_count(on_device):
    edges = (f"{node} {node + 1} {label}" for node in range(999) for label in ("a", "f_1", "g_1"))
    on_device.write("line.txt", "\n".join(edges))
    on_device.write("nested.cfg", "S -> eps | S a | S f_i S g_i")
    environment = os.environ | {"KLEENE_SLICE_MS": "0.05"}
    assert on_device("cfl line.txt nested.cfg --count", env=environment) == "500500\n"
