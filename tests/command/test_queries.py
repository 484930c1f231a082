"""Each subcommand and option gives the table that a user expects."""

import gzip
import json

import pytest


def test_the_three_analyses(on_device):
    rows = on_device.rows
    assert rows("reach deps.csv --from cli") == ["query node", "cli tls", "cli libc", "cli cli"]
    assert rows("hops deps.csv --from web") == [
        "query node value",
        *["web web 0", "web tls 1", "web libc 1"],
    ]
    assert rows("distances deps.csv --from web")[1:] == ["web web 0", "web tls 3", "web libc 4"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--from libc --reverse --to app", ["libc app 2"]),
        ("--from lint --undirected --to cli", ["lint cli 6"]),
        ("--from app --labels runtime --to libc", ["app libc 6"]),
        ("--from app --labels dev,runtime --to libc", ["app libc 2"]),
        ("--from app --avoid lint --avoid tls --to libc", ["app libc 9"]),
        ("--from app --limit 1", ["app app 0", "app lint 1"]),
        ("--from app --limit 1.5", ["app app 0", "app lint 1"]),
        ("--from app --pattern runtime/runtime", ["app tls 5", "app libc 9"]),
        ("--from cli --from web --merge --to tls", ["merged tls 3"]),
        ("--from web --from cli --from web --to tls", ["web tls 3", "cli tls 4", "web tls 3"]),
        ("--from-all --to web", ["app web 2", "web web 0"]),
    ],
)
def test_sources_and_restrictions(kleene, options, expected):
    assert kleene.rows(f"distances deps.csv {options}")[1:] == expected


def test_lists_of_ids_keep_their_place_among_the_options(kleene):
    kleene.write("ids.txt", "\ufeffweb\r\ncli\r\n")
    assert kleene.rows("reach deps.csv --from libc --from-file ids.txt --from tls --summary") == [
        *["query reached", "libc 1", "web 3", "cli 3", "tls 2"]
    ]
    assert kleene("reach deps.csv --from app --to-file ids.txt --count") == "1\n"
    assert kleene("reach deps.csv --from app --avoid-file - --count", stdin=b"web\n") == "3\n"


def test_totals(on_device):
    assert on_device.rows("distances deps.csv --from app --from libc --summary") == [
        *["query reached sum max", "app 5 10 5", "libc 1 0 0"]
    ]
    assert on_device.rows("reach deps.csv --from web --from cli --per-node") == [
        *["node queries", "web 1", "tls 2", "libc 2", "cli 1"]
    ]
    assert on_device("reach deps.csv --from-all --pattern .+ --count") == "10\n"


def test_options_fill_in_what_a_query_leaves_out(kleene):
    queries = [
        {"name": "as is"},
        {"cut": [["app", "lint"]]},
        {"name": "other", "from": ["cli"], "to": ["tls"]},
    ]
    kleene.write("queries.jsonl", "\n".join(map(json.dumps, queries)))
    assert kleene.rows("distances deps.csv --queries queries.jsonl --from app --to libc")[1:] == [
        *["as is libc 2", "1 libc 6", "other tls 4"]
    ]
    assert "as is" in kleene.error("distances deps.csv --queries queries.jsonl")
    kleene.write("queries.jsonl", '{"from": []}')
    assert "is empty" in kleene.error("distances deps.csv --queries queries.jsonl --from app")


@pytest.mark.parametrize("form", ["", "--summary", "--per-node", "--count", "--paths"])
def test_fail_on_match_ignores_only_a_querys_own_sources(kleene, form):
    gate = f"reach deps.csv --fail-on-match {form}"
    assert kleene(f"{gate} --from cli --to libc", code=1) != ""
    kleene(f"{gate} --from cli --to web")
    kleene(f"{gate} --from tls --from libc --merge")
    kleene(f"{gate} --from tls --from libc", code=1)


def test_components(on_device):
    on_device.write("g.txt", "a b\nb a\nb c\nx y\n")
    assert on_device.rows("components g.txt") == [
        *["node component", "a a", "b a", "c a", "x x", "y x"]
    ]
    assert on_device("components g.txt --count") == "2\n"
    assert on_device("components g.txt --strong --count") == "4\n"


def test_dataflow(on_device):
    on_device.write("cfg.txt", "entry left\nentry right\nleft join\nright join\n")
    on_device.write("gen.txt", "x entry\n")
    on_device.write("kill.txt", "x left\n")
    flow = "dataflow cfg.txt --gen gen.txt --kill kill.txt"
    assert on_device.rows(flow) == ["query node", "x entry", "x right", "x join"]
    assert on_device.rows(f"{flow} --must") == ["query node", "x entry", "x right"]


def test_input_options(kleene):
    triples = b"007 knows 7\n7 knows -1\n"
    read = "hops - --columns src,label,dst --from 007"
    expected = ["007 007 0", "007 7 1", "007 -1 2"]
    assert kleene.rows(read, stdin=triples)[1:] == expected
    assert kleene.rows(read, stdin=gzip.compress(triples))[1:] == expected
    assert kleene("reach - --from -1 --count", stdin=b"-1 -2\n") == "2\n"
    kleene.write("words.csv", "a,b\nb,c\n")
    assert "header" in kleene.error("reach words.csv --from b")
    assert kleene("reach words.csv --no-header --from-all --count") == "6\n"
    assert kleene("reach words.csv --header --from-all --count") == "3\n"
    matrix = b"%%MatrixMarket matrix coordinate pattern general\n3 3 2\n2 1\n3 2\n"
    assert kleene("reach - --input-format mtx --from 2 --count", stdin=matrix) == "2\n"


def test_an_empty_graph_gives_an_empty_table(on_device):
    on_device.write("empty.csv", "src,dst\n")
    assert on_device("hops empty.csv --from-all") == "query\tnode\tvalue\n"


def test_a_converted_graph_gives_the_same_answers(kleene):
    kleene("convert deps.csv deps.kg")
    for line in ("distances {} --from-all --labels runtime --paths", "info {}"):
        assert kleene(line.format("deps.kg")) == kleene(line.format("deps.csv"))


def test_info_and_devices(kleene):
    facts = kleene.rows("info deps.csv")
    assert {"nodes 6", "edges 7", "weights integer, 1 to 7", "label dev (1 edges)"} <= set(facts)
    assert kleene.rows("devices")[1].startswith("cpu ")


def test_explain_and_stats_show_what_was_forced(on_device):
    forced = "--shape grid --topology dense --pass graph.reorder=on"
    out, err = on_device.run(f"hops deps.csv --from app {forced} --explain --stats s.json")
    assert out == on_device("hops deps.csv --from app")
    assert all(word in err for word in ("grid", "dense", "graph.reorder"))
    stats = json.loads(on_device.read("s.json"))
    promised = """device load_ms compile_ms upload_ms solve_ms batches launches host_waits rounds
                  readback_bytes peak_bytes"""
    assert set(promised.split()) <= set(stats)
    assert stats["device"].startswith(on_device.device)
    assert stats["rounds"] == stats["rounds_by_topology"]["dense"] > 0
