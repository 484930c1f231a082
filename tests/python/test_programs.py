"""Dataflow, rules and grammars."""

import numpy as np
import pandas as pd
import pytest

import kleene
from support import ROOT, rows

RULES = ROOT / "examples/rules"
WIDEST = "state width: f64 = max\nseed width = inf\nrule dst.width <- min(src.width, edge.weight)"


def test_dataflow(device, tmp_path):
    diamond = kleene.Graph.from_edges(list("aabc"), list("bcdd"), device=device)
    gen, kill = {"x": "a", "y": ["a"]}, {"y": ["b"]}
    always = [("x", node) for node in "abcd"] + [("y", "a"), ("y", "c")]
    assert rows(diamond.dataflow(gen, kill, must=True)) == always
    assert rows(diamond.dataflow(gen, kill)) == [*always, ("y", "d")]
    assert diamond.dataflow(gen, kill, output="dense").tolist() == [[1, 1, 1, 1], [1, 0, 1, 1]]
    (tmp_path / "gen.csv").write_text("fact,node\nx,a\ny,a\n")
    assert rows(diamond.dataflow(tmp_path / "gen.csv", kill, must=True)) == always


def test_rules_from_text_and_from_a_file(deps):
    expected = {"app": np.inf, "web": 2, "lint": 1, "tls": 2, "libc": 2}
    for rules in (WIDEST, RULES / "widest.kl", str(RULES / "widest.kl")):
        table = deps.run(rules, "app")
        assert table.columns == ["query", "node", "width"]
        assert dict(rows(table, "node", "width")) == expected
    assert rows(deps.run(WIDEST, "app", to=["web", "lint"], output="summary")) == [("app", 2, 3, 2)]
    assert rows(next(deps.run(WIDEST, "app", output="chunks"))) == rows(table)
    assert deps.run(WIDEST, "cli", to=["tls", "libc"], output="dense").tolist() == [[4, 1]]


def test_parameters_and_edge_columns(device):
    times = {"departs": [480, 540, 510], "arrives": [505, 565, 530]}
    graph = kleene.Graph.from_edges(list("aab"), list("bbc"), attributes=times, device=device)
    queries = [{"name": "early"}, {"name": "late", "params": {"leave": np.int32(500)}}]
    table = graph.run(
        RULES / "arrival.kl", "a", params={"leave": 470}, queries=queries, to=["b", "c"]
    )
    assert rows(table) == [("early", "b", 505), ("early", "c", 530), ("late", "b", 565)]


def test_node_columns_in_any_form(device, tmp_path):
    graph = kleene.Graph.from_edges(["a", "b"], ["b", "c"], attributes={"mask": [7, 3]}).to(device)
    frame = pd.DataFrame({"id": ["c", "a", "b"], "denies": [1, 0, 0]})
    frame.to_csv(tmp_path / "nodes.csv", index=False)
    by_id = {"denies": {"c": 1, "b": 0, "a": 0}}
    for nodes in (
        frame,
        frame.set_index("id"),
        tmp_path / "nodes.csv",
        by_id,
        {"denies": [0, 0, 1]},
    ):
        assert graph.run(RULES / "permissions.kl", "a", nodes=nodes)["rights"].tolist() == [7, 7, 2]


def test_a_state_without_one_value_is_masked(device):
    rules = "state x: i64 = flat\nseed x = 0\nrule dst.x <- src.x + edge.weight"
    table = kleene.Graph.from_edges([0, 0, 1], [1, 2, 2], [4, 1, 1], device=device).run(rules, 0)
    assert rows(table, "x", "x_top") == [(0, False), (4, False), (None, True)]
    assert table.to_pandas()["x"].isna().tolist() == [False, False, True]
    assert table.to_arrow()["x"].to_pylist() == [0, 4, None]


def test_bad_rules_are_refused_with_their_place(deps):
    with pytest.raises(kleene.InputError, match=r"rules:3:\d+: not monotone"):
        deps.run("state d: i64 = min\nseed d = 0\nrule dst.d <- 0 - src.d", "app")
    with pytest.raises(kleene.InputError, match=r"absent\.kl"):
        deps.run("absent.kl", "app")
    ring = kleene.Graph.from_edges([0, 1], [1, 0])
    with pytest.raises(kleene.ConvergenceError):
        ring.run("state n: i64 = max\nseed n = 0\nrule dst.n <- src.n + 1", 0, max_rounds=50)


def test_the_kernel_of_rules_is_shown(deps):
    assert "struct" in deps.emit(WIDEST)


def test_a_grammar_matches_calls_with_returns(device, tmp_path):
    (tmp_path / "calls.csv").write_text(
        "src,dst,label,index\na,f,call_i,1\nb,f,call_i,2\nf,r,e,\nr,x,ret_i,1\nr,y,ret_i,2\n"
    )
    grammar = "S -> call_i S ret_i | e"
    graphs = (
        kleene.read(tmp_path / "calls.csv"),
        kleene.Graph.from_pandas(pd.read_csv(tmp_path / "calls.csv")),
    )
    for graph in (each.to(device) for each in graphs):
        assert rows(graph.cfl(grammar)) == [("a", "x"), ("f", "r"), ("b", "y")]
        assert rows(graph.cfl(grammar, "b", paths=True), "path") == [(list("bfry"),)]
        assert graph.cfl(grammar, ["a", "b"], to=["x", "y"], output="dense").tolist() == [
            [1, 0],
            [0, 1],
        ]
    with pytest.warns(UserWarning, match="typo"):
        assert graph.cfl("S -> e | typo", output="count") == 1
