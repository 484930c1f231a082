"""Each format, read back by a reader of its own."""

import csv
import io
import json
import random

import numpy as np
import pytest

AWKWARD_IDS = ["a,b", 'say "hi"', "tab\there", "two\nlines", "back\\slash", "caf\xe9", "x" * 100]


def write_star(kleene, leaves):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        [("src", "dst"), *(("hub", leaf) for leaf in leaves)]
    )
    kleene.write("star.csv", text.getvalue().encode(errors="surrogateescape"))


def read_csv(text):
    return list(csv.reader(io.StringIO(text)))


def read_jsonl(text):
    return [json.loads(line) for line in text.splitlines()]


def test_awkward_ids_come_back_as_they_were(kleene):
    write_star(kleene, AWKWARD_IDS)
    reach = "reach star.csv --from hub --output-format"
    assert [row[1] for row in read_csv(kleene(f"{reach} csv"))[2:]] == AWKWARD_IDS
    assert [row["node"] for row in read_jsonl(kleene(f"{reach} jsonl"))[1:]] == AWKWARD_IDS
    assert [line.split("\t")[1] for line in kleene(f"{reach} tsv").splitlines()[4:7]] == [
        *["tab\\there", "two\\nlines", "back\\\\slash"]
    ]


def test_json_stays_valid_for_ids_that_are_not_utf8(kleene):
    write_star(kleene, ["caf\udce9", "caf\udce8"])
    out = kleene("reach star.csv --from hub --output-format jsonl")
    assert out.isascii()
    assert [row["node"] for row in read_jsonl(out)] == ["hub", "caf\udce9", "caf\udce8"]


@pytest.mark.parametrize("output_format", ["tsv", "csv", "jsonl", "dot"])
def test_no_id_steers_a_terminal(kleene, output_format):
    write_star(kleene, ["\x1b[2Jred", "\x9b31m", "over\rwrite", "\x07"])
    out = kleene(f"reach star.csv --from hub --output-format {output_format}")
    assert "[2Jred" in out
    assert not set(out) & set("\x1b\x9b\r\x07")
    assert "\x1b" not in kleene.error("reach star.csv --from", "\x1b[0m")


def test_no_label_forges_a_line_of_info(kleene):
    kleene.write("g.csv", 'src,dst,label\na,b,"x\nnodes\t9"\n')
    assert kleene("info g.csv").splitlines()[5:] == ['label\t"x\\nnodes\\t9" (1 edges)']


def test_no_id_is_a_formula_in_csv(kleene):
    write_star(kleene, ["=1+1", "+1+1", "-1+1", "@SUM(1)", "a;=1", "-5"])
    assert kleene("reach star.csv --from hub --output-format csv").splitlines()[2:] == [
        *["hub,'=1+1", "hub,'+1+1", "hub,'-1+1", "hub,'@SUM(1)", 'hub,"a;=1"', "hub,-5"]
    ]


def test_floats_are_the_shortest_text_that_reads_back(kleene):
    kleene.write("g.txt", "0 1 0.1\n1 2 0.2\n0 3 1e-300\n0 4 -2.2250738585072014e-308\n")
    values = [row.split()[2] for row in kleene.rows("distances g.txt --from 0")[1:]]
    assert values == ["0", "0.1", "0.30000000000000004", "1e-300", "-2.2250738585072014e-308"]


def test_integers_of_every_length(kleene):
    numbers = [
        sign * (10**power + step) for power in range(19) for step in (-1, 0) for sign in (1, -1)
    ]
    numbers = list(dict.fromkeys([*numbers, *random.Random(1).sample(range(10**8), 20_000)]))
    kleene.write("g.txt", "".join(f"0 {number} {number}\n" for number in numbers))
    assert kleene.rows("distances g.txt --from 0")[1:] == [f"0 {n} {n}" for n in numbers]


def test_totals_in_json_lines(kleene):
    assert read_jsonl(kleene("hops deps.csv --from web --summary --output-format jsonl")) == [
        {"query": "web", "reached": 3, "sum": 2, "max": 1}
    ]
    assert kleene("hops deps.csv --from web --count --output-format jsonl") == "3\n"


def test_witnesses(on_device):
    ask = "distances deps.csv --from cli --to libc --paths"
    assert on_device.rows(ask)[1] == "cli libc 5 cli -[runtime]-> tls -[runtime]-> libc"
    [row] = read_jsonl(on_device(f"{ask} --output-format jsonl"))
    assert (row["path"], row["edges"]) == (["cli", "tls", "libc"], [6, 3])
    assert row["labels"] == ["runtime", "runtime"]


def test_arrows_point_as_their_edges_are_stored(kleene):
    ask = "reach deps.csv --from cli --to web --paths --pattern runtime/^runtime"
    assert kleene.rows(ask)[1] == "cli web cli -[runtime]-> tls <-[runtime]- web"
    assert kleene(f"{ask} --output-format dot").count("dir=back") == 1
    kleene.write("g.txt", "a b\nc b\n")
    assert kleene.rows("reach g.txt --from a --to c --undirected --paths")[1] == "a c a -> b <- c"


def test_dot_draws_each_edge_once_and_keeps_ids_as_text(kleene):
    assert kleene("reach deps.csv --from cli --output-format dot").count("->") == 2
    write_star(kleene, ['"]; x -> y [a="', "\\N&lt;"])
    picture = kleene("reach star.csv --from hub --output-format dot")
    assert r'[label="\"]; x -> y [a=\"", style=bold]' in picture
    assert r'[label="\\N&amp;lt;", style=bold]' in picture


def test_npy_has_a_line_for_each_query_and_targets_in_the_order_given(kleene):
    def matrix(line):
        kleene(f"{line} -o out.npy")
        return np.load(kleene.folder / "out.npy")

    far = np.iinfo(np.int64).max
    assert matrix(
        "distances deps.csv --from app --from libc --from cli --to tls --to web"
    ).tolist() == [*[[5, 2], [far, far], [4, far]]]
    reached = matrix("reach deps.csv --from tls")
    assert reached.dtype == bool
    assert reached.tolist() == [[False, False, False, True, True, False]]
    kleene.write("g.txt", "0 1 0.5\n")
    assert matrix("distances g.txt --from-all").tolist() == [[0, 0.5], [np.inf, 0]]


def test_the_extension_picks_the_format_unless_it_is_given(kleene):
    kleene("reach deps.csv --from libc -o out.csv")
    assert kleene.read("out.csv") == "query,node\nlibc,libc\n"
    kleene("reach deps.csv --from libc -o out.csv --output-format tsv")
    assert kleene.read("out.csv") == "query\tnode\nlibc\tlibc\n"
    kleene("reach deps.csv --from libc -o OUT.CSV")
    assert kleene.read("OUT.CSV") == "query,node\nlibc,libc\n"


def test_an_extension_that_promises_another_format_is_refused(kleene):
    for name in ("out.json", "out.tsv.gz"):
        assert "cannot write a ." in kleene.error(f"reach deps.csv --from libc -o {name}")
        assert not (kleene.folder / name).exists()


def test_a_million_rows_come_in_order_with_any_number_of_threads(on_device):
    size = 1100
    lengths = random.Random(1).choices(range(40), k=size)
    ids = [f"{'n' * length}{node}" for node, length in enumerate(lengths)]
    on_device.write("ring.txt", "".join(f"{ids[v]} {ids[(v + 1) % size]}\n" for v in range(size)))
    expected = "query\tnode\tvalue\n" + "".join(
        f"{ids[s]}\t{ids[v]}\t{(v - s) % size}\n" for s in range(size) for v in range(size)
    )
    for threads in (1, 3):
        same = on_device(f"hops ring.txt --no-header --from-all --threads {threads}") == expected
        assert same, f"{threads} threads"
