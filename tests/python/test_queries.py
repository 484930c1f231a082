import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csgraph

import kleene
from support import ROOT, UNREACHED, random_matrix, rows

COMMAND = Path(os.environ.get("KLEENE_BUILD_DIR", "build")).resolve() / "kleene"


def test_every_output_agrees_with_scipy(device):
    matrix = random_matrix()
    graph = kleene.Graph.from_scipy(matrix, device=device)
    sources = [7, 199, 7, *range(100)]
    for ask, unweighted in ((graph.hops, True), (graph.distances, False)):
        expected = csgraph.dijkstra(matrix, indices=sources, unweighted=unweighted)
        reached = np.isfinite(expected)
        lines, nodes = reached.nonzero()
        table = ask(sources)
        assert np.array_equal(table["query"], np.take(sources, lines))
        assert np.array_equal(table["node"], nodes)
        assert np.array_equal(table["value"], expected[reached])
        summary = ask(sources, output="summary")
        assert summary["query"].tolist() == sources
        assert np.array_equal(summary["reached"], reached.sum(1))
        assert np.array_equal(summary["sum"], expected.sum(1, where=reached))
        assert np.array_equal(summary["max"], expected.max(1, where=reached, initial=0))
        per_node = ask(sources, output="per_node")
        assert np.array_equal(per_node["node"], np.flatnonzero(reached.any(0)))
        assert np.array_equal(per_node["queries"], reached.sum(0)[per_node["node"]])
        assert ask(sources, output="count") == reached.sum()
        assert np.array_equal(ask(sources, output="dense", dtype=float), expected)
    assert np.array_equal(graph.reach(sources, output="dense"), reached)
    assert graph.stats["device"].startswith(device)


@pytest.mark.parametrize(
    ("line", "sources", "options"),
    [
        ("reach --from-all", None, {}),
        ("reach --from-all --pattern .+ --per-node", None, {"pattern": ".+", "output": "per_node"}),
        ("hops --from tls --reverse", "tls", {"reverse": True}),
        ("hops --from cli --undirected --limit 2", ["cli"], {"undirected": True, "limit": 2}),
        ("hops --from cli --from web --merge", ("cli", "web"), {"merge": True}),
        ("hops --from app --labels runtime", "app", {"labels": "runtime"}),
        ("distances --from app --to libc --avoid lint", "app", {"to": "libc", "avoid": {"lint"}}),
        ("distances --from-all --summary", None, {"output": "summary"}),
        ("hops --from-all --shape lanes", None, {"shape": "lanes"}),
    ],
)
def test_answers_and_files_are_those_of_the_command(deps, tmp_path, line, sources, options):
    job, *more = line.split()
    printed = subprocess.check_output([COMMAND, job, ROOT / "examples/deps.csv", *more], text=True)
    table = getattr(deps, job)(sources, **options)
    lines = ["\t".join(map(str, row)) for row in [table.columns, *rows(table)]]
    assert lines == printed.splitlines()
    assert getattr(deps, job)(sources, **options, file=tmp_path / "out.tsv") is None
    assert (tmp_path / "out.tsv").read_text() == printed


def test_each_query_has_its_own_restrictions(deps, tmp_path):
    queries = [
        {"name": "as is"},
        {"name": "cut", "cut": [["lint", "libc"], ["tls", "libc", "runtime"]]},
        {"name": "cli", "from": ["cli"], "limit": 4},
        {"name": "runtime", "labels": ["runtime"]},
    ]
    expected = [("as is", "libc", 2), ("cut", "libc", 9), ("runtime", "libc", 6)]
    assert rows(deps.distances("app", to="libc", queries=queries)) == expected
    file = tmp_path / "queries.jsonl"
    file.write_text("".join(json.dumps(query) + "\n" for query in queries))
    assert rows(deps.distances("app", to="libc", queries=file)) == expected
    unnamed = deps.reach(queries=[{"from": []}, {"from": "tls"}], output="summary")
    assert rows(unnamed) == [(0, 0), (1, 2)]


def test_names_have_one_type_in_every_chunk(deps):
    queries = [{"from": "libc"}, {"from": "libc", "name": "named"}]
    chunks = deps.reach(queries=queries, output="chunks", chunk_rows=1)
    assert [chunk["query"].tolist() for chunk in chunks] == [["0"], ["named"]]


def test_nodes_and_cuts_come_in_any_container(deps):
    pd, pa = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    names = ["cli", "app", "cli"]
    expected = rows(deps.hops(names, cut=[("app", "web")]))
    for make in (tuple, np.array, pa.array, pd.Series, pd.Index, iter):
        assert rows(deps.hops(make(names), cut=np.array([["app", "web"]]))) == expected
        merged = deps.reach(queries=[{"from": make(names)}], output="count")
        assert merged == deps.reach(names, merge=True, output="count")
        with pytest.raises(kleene.InputError, match='query 0: unknown node "nobody"'):
            deps.hops(queries=[{"from": make([*names, "nobody"])}])


def test_nodes_come_from_a_file(deps, tmp_path):
    (tmp_path / "nodes").write_text("cli\napp\n")
    assert rows(deps.reach(tmp_path / "nodes", output="summary")) == [("cli", 3), ("app", 5)]


def test_witnesses(deps):
    table = deps.distances("app", to=["libc", "app"], avoid="lint", paths=True)
    assert rows(table) == [
        ("app", "app", 0, ["app"], [], [], []),
        ("app", "libc", 6, ["app", "web", "tls", "libc"], [0, 2, 3], [False] * 3, ["runtime"] * 3),
    ]


def test_dense_columns_follow_the_targets(deps):
    matrix = deps.distances(["cli", "app"], to=["libc", "app", "libc"], output="dense")
    assert matrix.dtype == np.int64
    assert matrix.tolist() == [[5, UNREACHED, 5], [2, 0, 2]]


def test_components(device):
    graph = kleene.Graph.from_edges([0, 1, 1, 2, 3, 4, 4], [0, 0, 2, 3, 2, 3, 4], nodes=6)
    graph = graph.to(device)
    assert graph.components()["component"].tolist() == [0, 0, 0, 0, 0, 5]
    assert graph.components(strong=True)["component"].tolist() == [0, 1, 2, 2, 4, 5]
    assert graph.components(strong=True, output="count") == 5


def test_no_sources_targets_edges_or_nodes(device):
    graph = kleene.Graph.from_edges([], [], nodes=3, device=device)
    assert rows(graph.hops(1)) == [(1, 1, 0)]
    assert rows(graph.hops([])) == rows(graph.hops(1, to=[])) == []
    assert graph.hops([], output="dense").shape == (0, 3)
    assert graph.hops([], output="count") == 0
    empty = kleene.Graph.from_edges([], [], device=device)
    assert rows(empty.distances()) == rows(empty.components()) == []


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        ("nobody", {}, 'unknown node "nobody"'),
        ([None], {}, "a node must be a string or an integer"),
        (np.array([True, False]), {}, "a node must be a string or an integer"),
        (np.zeros((2, 2), int), {}, "one dimension"),
        ("app", {"labels": ["test"]}, 'unknown label "test"'),
        ("app", {"output": "table"}, "output must be one of"),
        ("app", {"limit": float("nan")}, "limit must be a number"),
        ("app", {"pattern": "(dev"}, "pattern"),
        ("app", {"cut": ["app", "web"]}, "cut must list edges"),
        ("app", {"reverse": True, "undirected": True}, "not both"),
        ("app", {"paths": True, "output": "count"}, "paths belong to rows"),
        ("app", {"on_gpu": True}, "dense"),
        ("app", {"time_limit": 0}, "above zero"),
        (None, {"queries": [{"from": "app", "avoids": "web"}]}, "unknown key 'avoids'"),
        (None, {"queries": [{"name": "q"}]}, "'q' has no sources"),
    ],
)
def test_a_bad_question_is_named_and_harms_nothing(deps, sources, options, message):
    with pytest.raises(kleene.InputError, match=message):
        deps.hops(sources, **options)
    assert deps.reach("app", output="count") == 5


def test_a_misspelt_option_is_not_ignored(deps):
    with pytest.raises(TypeError, match="avoids"):
        deps.reach("app", avoids="web")


def test_errors_are_typed(device):
    graph = kleene.Graph.from_edges([0, 1], [1, 0], [1, -2], device=device)
    with pytest.raises(kleene.ConvergenceError, match="negative cycle"):
        graph.distances(0)
    with pytest.raises(kleene.DeviceError):
        graph.to("cuda:99")
    with pytest.raises(kleene.MemoryError):
        graph.to(memory=16).hops(0)
    with pytest.raises(kleene.InputError, match="memory must be a size"):
        graph.to(memory="much")


def test_the_last_run_is_reported(deps):
    assert deps.stats == {}
    deps.hops("app")
    assert deps.stats["batches"] == 1
    assert deps.stats["device"] in deps.explain()
    deps.hops("app")
    assert deps.stats["result_cache_hits"] == 1
    assert deps.info()["labels"] == {"runtime": 6, "dev": 1}
