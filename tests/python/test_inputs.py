import copy
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

import kleene
from kleene import Graph
from support import ROOT, edges_of, random_matrix, rows

DEPS = ROOT / "examples/deps.csv"


@pytest.mark.parametrize(
    "dtype", ["i1", "u1", "i2", "i4", "u4", "i8", "u8", ">i4", ">i8", "f4", "f8", "O"]
)
def test_strided_columns_of_any_type(dtype):
    edges = np.array([[0, 2, 5], [2, 3, 1], [3, 1, 2]], dtype)
    for nodes in (None, 4):
        graph = Graph.from_edges(*edges[::-1].T, nodes=nodes)
        assert graph.distances(0, output="dense").tolist() == [[0, 8, 5, 6]]


def test_the_graph_does_not_change_with_its_arrays():
    matrix = scipy.sparse.csr_array([[0, 1.5], [0, 0]])
    ends = np.array([[0], [1]], np.int32)
    graphs = Graph.from_scipy(matrix), Graph.from_edges(*ends, matrix.data, nodes=2)
    matrix.data[:] = matrix.indices[:] = ends[:] = 0
    assert [edges_of(graph) for graph in graphs] == [{(0, 1): 1.5}] * 2


def test_ids_come_back_as_they_were_given(tmp_path):
    assert Graph.from_edges([2**62, -5], [7, 7]).ids.tolist() == [-5, 7, 2**62]
    assert Graph.from_edges(["7", "8"], ["9", "7"]).ids.tolist() == ["7", "9", "8"]
    odd = ["007", "7", "", "a\0b", "\udcff", "é"]
    assert rows(Graph.from_edges(odd[:-1], odd[1:]).reach("007"), "node") == list(zip(odd))
    (tmp_path / "numbers").write_text("30 10\n")
    assert rows(kleene.read(tmp_path / "numbers").hops(30)) == [(30, 30, 0), (30, 10, 1)]
    hashes = Graph.from_edges(np.array([2**64 - 1], np.uint64), np.array([1], np.uint64))
    assert hashes.reach(2**64 - 1, output="count") == 2


@pytest.mark.parametrize("spread", [1, 3, 1000, 10**12])
def test_many_integer_ids_come_in_rising_order(spread):
    sources, targets = np.random.default_rng(0).integers(-50, 400_000, (2, 300_000)) * spread
    graph = Graph.from_edges(sources, targets)
    assert np.array_equal(graph.ids, np.union1d(sources, targets))
    found = graph.hops(sources[:3], pattern=".")
    pairs = {(a, b) for a in sources[:3] for b in targets[sources == a]}
    assert set(rows(found, "query", "node")) == pairs


def test_declared_nodes_keep_their_order():
    graph = Graph.from_edges(["b"], ["a"], nodes=["c", "a", "b"], undirected=True)
    assert graph.hops("a", output="dense", dtype=float).tolist() == [[np.inf, 0, 1]]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (([0, 1], [1]), {}, "expected 2 values, got 1"),
        (([0, 1], [1, 0], [3]), {}, "weights: expected 2 values"),
        (([0, 1.5], [1, 0]), {}, "item 1 is 1.5"),
        (([0, None], [1, 0]), {}, "item 1 is missing"),
        ((["a", None], ["b", "a"]), {}, "item 1 is missing"),
        (([(0, 1)], [2]), {}, "no integer or string"),
        (("ab", "cd"), {}, "not one string"),
        ((np.zeros((2, 2)), [0, 1]), {}, "one dimension"),
        (([0, 3], [1, 0]), {"nodes": 3}, "edge 1: the source 3 is not among the 3 nodes"),
        (([0], [-1]), {"nodes": 3}, "the target -1"),
        (([0], [1]), {"nodes": 2**40}, "limit"),
        ((["a"], ["b"]), {"nodes": ["a"]}, '"b", which is not among the nodes'),
        ((["a"], ["a"]), {"nodes": ["a", "a"]}, "given twice"),
    ],
)
def test_bad_columns_are_named(columns, options, message):
    with pytest.raises(kleene.InputError, match=message):
        Graph.from_edges(*columns, **options)


@pytest.mark.parametrize(
    "weights",
    [[1, None], [1, np.nan], [1, 2**63], pa.array([1, None]), pd.array([1, None]), ["1", "x"]],
)
def test_a_bad_weight_matters_only_where_it_is_used(weights):
    graph = Graph.from_edges([0, 1], [1, 2], weights)
    assert graph.reach(0, output="count") == 3
    with pytest.raises(kleene.InputError, match="weight"):
        graph.distances(0)


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32, np.uint16, bool])
def test_scipy_in_any_format(kind, dtype):
    matrix = random_matrix(30, 90, dtype=dtype)
    converted = matrix.tobsr((2, 3)) if kind == "bsr" else matrix.asformat(kind)
    assert edges_of(Graph.from_scipy(converted)) == dict(matrix.todok())


@pytest.mark.parametrize("kind", ["csr", "coo", "csc", "bsr"])
@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_scipy_keeps_the_nodes_that_no_edge_names(kind, index):
    ends = np.array([[0], [4]], index)
    matrix = scipy.sparse.coo_array(([1.0], tuple(ends)), shape=(6, 6)).asformat(kind)
    assert Graph.from_scipy(matrix).components(output="count") == 5


def test_scipy_zeros_repeats_and_wide_indices():
    repeats = scipy.sparse.coo_matrix(([8, 3, 0], ([0, 0, 1], [1, 1, 2])), shape=(3, 3))
    assert edges_of(Graph.from_scipy(repeats)) == {(0, 1): 3, (1, 2): 0}
    wide = repeats.tocsr()
    wide.indptr, wide.indices = wide.indptr.astype(np.int64), wide.indices.astype(np.int64)
    assert edges_of(Graph.from_scipy(wide, weighted=False)) == {(0, 1): 1, (1, 2): 1}
    wide.indices[0] = 2**32 + 1
    for bad in (wide, scipy.sparse.csr_array((2, 3)), wide.astype(complex), np.eye(2)):
        with pytest.raises(kleene.InputError):
            Graph.from_scipy(bad)


@pytest.mark.parametrize("texts", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_a_frame_gives_the_graph_of_its_file(texts):
    frame = pd.read_csv(DEPS).astype(dict.fromkeys(("source", "target", "label"), texts))
    expected = rows(kleene.read(DEPS).distances(paths=True))
    assert rows(Graph.from_pandas(frame).distances(paths=True)) == expected
    assert rows(Graph.from_arrow(frame).distances(paths=True)) == expected


def test_columns_are_chosen_by_name():
    frame = pd.DataFrame({"a": [1, 2], "b": [2, 3], "km": [0.5, 2], "cost": [9, 9], "z": [[], []]})
    with pytest.raises(kleene.InputError, match="Give source= and target="):
        Graph.from_pandas(frame)
    graph = Graph.from_pandas(frame, source="b", target="a", weight="km")
    assert edges_of(graph) == {(2, 1): 0.5, (3, 2): 2}
    assert graph.info()["columns"] == {"cost": "integer"}
    with pytest.raises(kleene.InputError, match="no column 'miles'"):
        Graph.from_pandas(frame, source="b", target="a", weight="miles")


def test_sliced_and_chunked_arrow_and_parquet(tmp_path):
    frame = pd.read_csv(DEPS)
    table = pa.table(frame)
    expected = edges_of(Graph.from_pandas(frame[2:]))
    assert edges_of(Graph.from_arrow(table[2:])) == expected
    assert edges_of(Graph.from_arrow(pa.concat_tables([table[2:4], table[4:]]))) == expected
    frame[2:].to_parquet(tmp_path / "edges.parquet", row_group_size=2)
    assert edges_of(kleene.read(tmp_path / "edges.parquet")) == expected
    with pytest.raises(kleene.InputError, match=r"absent\.parquet"):
        kleene.read(tmp_path / "absent.parquet")


def test_the_index_of_a_saved_frame_is_no_weight(tmp_path):
    frame = pd.DataFrame({"src": [1, 2], "dst": [2, 3]}, index=[50, 7])
    frame.to_parquet(tmp_path / "edges.parquet")
    assert edges_of(kleene.read(tmp_path / "edges.parquet")) == {(1, 2): 1, (2, 3): 1}


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("name", [int, str, lambda node: (node, "x")], ids=["int", "str", "tuple"])
def test_networkx(kind, name):
    given = kind()
    given.add_nodes_from(map(name, range(30, -1, -1)))
    for tail, head, weight in np.random.default_rng(0).integers(0, 30, (80, 3)).tolist():
        given.add_edge(name(tail), name(head), **({"weight": weight} if weight % 5 else {}))
    graph = Graph.from_networkx(given)
    assert graph.ids.tolist() == list(given)
    table = graph.distances(name(3), paths=True)
    expected = nx.single_source_dijkstra_path_length(given, name(3))
    assert dict(rows(table, "node", "value")) == expected
    weights = [weight for *_, weight in given.edges(data="weight", default=1)]
    assert [sum(weights[edge] for edge in path) for path in table["edges"]] == list(table["value"])


def test_networkx_nodes_that_print_alike_and_no_nodes():
    graph = Graph.from_networkx(nx.DiGraph([(1, "1"), ("1", 2.5)]))
    assert rows(graph.hops("1"), "node", "value") == [("1", 0), (2.5, 1)]
    assert Graph.from_networkx(nx.Graph()).node_count == 0


def test_file_options(tmp_path):
    (tmp_path / "triples").write_text("a knows b\n")
    with pytest.raises(kleene.InputError, match="triples"):
        kleene.read(tmp_path / "triples")
    graph = kleene.read(tmp_path / "triples", columns="src,label,dst")
    assert graph.info()["labels"] == {"knows": 1}


def test_pickled_copied_and_saved_graphs_answer_alike(deps, tmp_path):
    deps.save(tmp_path / "deps.kg")
    expected = rows(deps.distances(paths=True))
    for twin in (
        pickle.loads(pickle.dumps(deps)),
        copy.copy(deps),
        kleene.read(tmp_path / "deps.kg"),
    ):
        assert rows(twin.distances(paths=True)) == expected
    for graph in Graph.from_edges(["1"], ["2"]), Graph.from_networkx(nx.grid_2d_graph(2, 2)):
        assert rows(pickle.loads(pickle.dumps(graph)).hops()) == rows(graph.hops())
