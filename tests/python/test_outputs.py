import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kleene
from support import lattice, rows


def test_a_table_converts_without_copying(deps):
    table = deps.distances(paths=True)
    frame = table.to_pandas()
    assert list(frame.itertuples(index=False, name=None)) == rows(table)
    assert np.shares_memory(frame["value"].to_numpy(), table["value"])
    assert [tuple(row.values()) for row in pa.table(table).to_pylist()] == rows(table)
    assert rows(pickle.loads(pickle.dumps(table))) == rows(table)


def test_a_table_reads_well(deps):
    assert repr(deps.distances("app", to="libc", paths=True)).splitlines() == [
        "query  node  value  path",
        "app    libc  2      app -[dev]-> lint -[runtime]-> libc",
    ]
    turning = deps.reach(["app", "cli"], to=["web", "lint"], pattern="./^.?", paths=True)
    assert turning["backwards"].tolist() == [[False], [False], [False, True]]
    assert repr(turning).endswith("cli -[runtime]-> tls <-[runtime]- web")
    long = lattice(4).hops()
    assert repr(long).endswith("\n... 256 rows")
    assert rows(long.head(17)) == rows(long)[:17]
    with pytest.raises(KeyError, match="the table has query, node, value"):
        long["hops"]


def test_witnesses_are_drawn_and_their_ids_stay_text():
    names = ["<script>x</script>", "a&b\x1b", '"/>']
    graph = kleene.Graph.from_edges(names[:2], names[1:], labels=["<b>", "]]>"])
    table = graph.hops(names[0], paths=True)
    page = ElementTree.fromstring(f"<div>{table._repr_html_()}</div>")
    drawn = {text.text for text in page.iterfind(".//{*}svg/{*}text")}
    assert drawn == {names[0], r"a&b\x1b", names[2], "<b>", "]]>"}
    assert page.find(".//{*}script") is None
    assert "\x1b" not in repr(table)


def test_chunks_make_up_the_answer(device):
    graph = lattice(30, device=device)
    sources = range(0, 900, 9)
    chunks = list(graph.distances(sources, output="chunks", chunk_rows=7000))
    assert [len(chunk) for chunk in chunks] == [7000] * 12 + [6000]
    assert [row for chunk in chunks for row in rows(chunk)] == rows(graph.distances(sources))
    (empty,) = graph.hops([], output="chunks")
    assert (len(empty), empty.columns) == (0, ["query", "node", "value"])


def test_chunks_of_an_answer_too_large_for_memory_can_be_left(device):
    graph = lattice(600, device=device)
    chunks = graph.hops(output="chunks", chunk_rows=1000)
    assert next(chunks)["value"][:3].tolist() == [0, 1, 2]
    # The run waits for its reader, and must not keep the device meanwhile.
    assert graph.reach(0, output="count") == 360_000
    assert next(chunks)["node"][0] == 1000
    chunks.close()
    assert graph.reach(1, output="count") == 360_000


def test_an_error_reaches_the_reader_of_chunks():
    with pytest.raises(kleene.ConvergenceError):
        next(kleene.Graph.from_edges([0], [0], [-1]).distances(output="chunks"))


def test_a_dense_result_that_cannot_fit_is_refused_before_any_work(device):
    graph = kleene.Graph.from_edges([0], [1], nodes=3_000_000, device=device)
    with pytest.raises(MemoryError, match="3000000 x 3000000 takes"):
        graph.hops(output="dense", on_gpu=device == "cuda")
    assert graph.stats == {}


def test_files(deps, tmp_path):
    deps.distances(file=tmp_path / "matrix.npy")
    assert np.array_equal(np.load(tmp_path / "matrix.npy"), deps.distances(output="dense"))
    deps.hops(file=tmp_path / "rows.csv")
    assert pd.read_csv(tmp_path / "rows.csv").equals(deps.hops().to_pandas())
    for options in ({"paths": True}, {"output": "summary"}, {"labels": [], "pattern": "."}):
        deps.hops(file=tmp_path / "rows.parquet", chunk_rows=1, **options)
        assert pq.read_table(tmp_path / "rows.parquet") == deps.hops(**options).to_arrow()


@pytest.mark.parametrize("options", [{"paths": True}, {"output": "summary"}, {"merge": True}])
def test_arrow_has_the_cells_of_the_table(deps, options):
    pytest.importorskip("pyarrow")
    for graph in (deps, lattice(3)):
        table = graph.hops(**options)
        made_directly = table.to_arrow()
        assert made_directly.to_pydict() == {name: table[name].tolist() for name in table}
        assert table.to_arrow() == made_directly
        assert table.head(4).to_arrow() == made_directly[:4]


@pytest.mark.parametrize("name", ["old.tsv", "old.parquet"])
def test_a_failed_run_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(kleene.Interrupted):
        lattice(400).distances(to=[0, 159_999], file=tmp_path / name, chunk_rows=1, time_limit=0.1)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]
    with pytest.raises(kleene.InputError, match="absent"):
        lattice(2).hops(file=tmp_path / "absent" / name)
