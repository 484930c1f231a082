import json
import re
import shlex
import shutil
import struct

import pytest

from conftest import ROOT

EXAMPLES = ROOT / "examples/rules"


def with_examples(kleene):
    shutil.copytree(EXAMPLES, kleene.folder, dirs_exist_ok=True)
    return kleene


def test_each_example_prints_what_its_page_shows(on_device):
    kleene = with_examples(on_device)
    shown = re.findall(r"^\$ kleene (.*)\n([^$`]*)", (EXAMPLES / "README.md").read_text(), re.M)
    assert len(shown) == 6
    for line, table in shown:
        assert kleene("", *shlex.split(line)).split() == table.split()


def test_each_type_has_a_spelling_in_tables_and_json(kleene):
    kleene.write("g.txt", "a b\n")
    kleene.write(
        "all.kl",
        """state w: f64 = max  state m: bits = or  state b: bool = and  state c: i64 = flat
        seed w = inf  seed m = ~0  seed b = false  seed c = top
        rule dst.c <- -3""",
    )
    assert kleene("run g.txt all.kl --from a --output-format csv").splitlines() == [
        "query,node,w,m,b,c",
        "a,a,inf,18446744073709551615,false,top",
        "a,b,,0,true,-3",
    ]
    lines = kleene("run g.txt all.kl --from a --output-format jsonl").splitlines()
    assert [list(json.loads(line, parse_constant=pytest.fail).values()) for line in lines] == [
        ["a", "a", float("inf"), 2**64 - 1, False, "top"],
        ["a", "b", None, 0, True, -3],
    ]
    assert kleene.rows("run g.txt all.kl --from a --summary") == ["query reached", "a 2"]
    assert "holds one state" in kleene.error("run g.txt all.kl --from a -o out.npy")
    assert "a limit needs" in kleene.error("run g.txt all.kl --from a --limit 1")


def test_npy_holds_the_identity_of_the_join_where_nothing_is_reached(kleene):
    with_examples(kleene)("run links.csv widest.kl --from milan -o out.npy")
    inf = float("inf")
    cells = struct.unpack("<5d", (kleene.folder / "out.npy").read_bytes()[128:])
    assert cells == (-inf, -inf, -inf, inf, 25)


def test_a_node_column_may_be_mostly_or_wholly_empty(kleene):
    kleene.write("g.txt", "a b\nb c\nc d\n")
    kleene.write("p.kl", "state r: bool = or seed r = true rule dst.r <- src.r if dst.is != 'shut'")
    for cell, count in (("shut", "2\n"), ("", "4\n")):
        kleene.write("n.csv", f"id,is\r\na,\r\nb,\r\nc,{cell}\r\nd,\r\n")
        assert kleene("run g.txt p.kl --nodes n.csv --from a --count") == count


def test_bits_read_back_as_they_print(kleene):
    kleene.write("g.csv", f"src,dst,mask\na,b,{2**64 - 2}\n")
    kleene.write("p.kl", "state m: bits = or seed m = ~0 rule dst.m <- src.m & edge.mask")
    assert kleene.rows("run g.csv p.kl --from a --to b")[1] == f"a b {2**64 - 2}"


def test_errors_have_their_exit_codes(kleene):
    with_examples(kleene)
    kleene.write("bad.kl", "state x: i64 = min\nseed x = 0\nrule dst.x <- -src.x\n")
    assert "bad.kl:3:15: not monotone" in kleene.error("run links.csv bad.kl --from paris")
    kleene.write("long.kl", "state x: i64 = max\nseed x = 0\nrule dst.x <- src.x + 1\n")
    assert "do not converge" in kleene.error(
        "run links.csv long.kl --from paris --undirected", code=3
    )
    assert "NAME=VALUE" in kleene.error("run links.csv reliable.kl --from paris --param 3")
    assert "no paths" in kleene.error("run links.csv widest.kl --from paris --paths")


def test_emit_prints_the_kernel_without_a_gpu(kleene):
    assert "struct UserRules" in with_examples(kleene)("run links.csv widest.kl --emit cuda")


def test_emit_compiles_it_to_ptx(kleene):
    assert ".entry solve" in with_examples(kleene)("run program.csv constants.kl --emit ptx")
