"""Context-free reachability by semi-naive Boolean matrix products in SuiteSparse:GraphBLAS.

It reads graphs and normal-form grammars as the matrix solvers do, and rewrites nothing. The
matrices of an indexed symbol are stacked, so that one product serves every index.

    python graphblas_cfl.py GRAPH GRAMMAR    prints the pairs, and the seconds that solving took
"""

import gzip
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import graphblas as gb
import numpy as np

Matrix = Any


def indexed(symbol: str) -> bool:
    return symbol.endswith("_i")


class Solver:
    def __init__(self, graph: Path) -> None:
        nodes: defaultdict[str, int] = defaultdict(lambda: len(nodes))
        indices: defaultdict[str, int] = defaultdict(lambda: len(indices))
        edges = defaultdict(list)
        with gzip.open(graph, "rt") as lines:
            for src, dst, label, *index in map(str.split, lines):
                edges[label].append((indices[index[0]] if index else 0, nodes[src], nodes[dst]))
        self.nodes, self.indices = len(nodes), max(len(indices), 1)
        self.edges = {}
        for label, triples in edges.items():
            layer, tail, head = np.array(triples).T
            self.edges[label] = self.matrix(label, layer * self.nodes + tail, head)

    def matrix(self, symbol: str, rows: Any = (), columns: Any = ()) -> Matrix:
        height = self.nodes * (self.indices if indexed(symbol) else 1)
        return gb.Matrix.from_coo(rows, columns, True, nrows=height, ncols=self.nodes)

    def side_by_side(self, stack: Matrix) -> Matrix:
        rows, columns, _ = stack.to_coo(values=False)
        layer, rows = np.divmod(rows, self.nodes)
        columns += layer * self.nodes
        return gb.Matrix.from_coo(rows, columns, True, nrows=stack.ncols, ncols=stack.nrows)

    def stacked(self, row: Matrix) -> Matrix:
        rows, columns, _ = row.to_coo(values=False)
        layer, columns = np.divmod(columns, self.nodes)
        return self.matrix("_i", layer * self.nodes + rows, columns)

    def product(self, rule: list[str], left: Matrix, right: Matrix) -> Matrix:
        semiring = gb.semiring.any_pair[bool]
        match tuple(map(indexed, rule)):
            case (False, False, False) | (True, True, False):
                return semiring(left @ right)
            case (False, True, True):
                return semiring(self.side_by_side(left) @ right)
            case (True, False, True):
                return self.stacked(semiring(left @ self.side_by_side(right)).new())
        raise ValueError(f"this solver has no product for {' '.join(rule)}")

    def solve(self, rules: list[list[str]]) -> dict[str, Matrix]:
        symbols = {symbol for rule in rules for symbol in rule}
        known = {symbol: self.matrix(symbol) for symbol in symbols}
        news = {symbol: self.edges.get(symbol, self.matrix(symbol)) for symbol in symbols}
        for (head,) in (rule for rule in rules if len(rule) == 1):
            news[head] = self.matrix(head, np.arange(self.nodes), np.arange(self.nodes))

        while news:
            for symbol, fresh in news.items():
                known[symbol](gb.binary.any) << fresh
            found = {rule[0]: self.matrix(rule[0]) for rule in rules}
            for rule in rules:
                head, *body = rule
                terms = [news[body[0]]] if len(body) == 1 and body[0] in news else []
                if len(body) == 2 and body[0] in news:
                    terms.append(self.product(rule, news[body[0]], known[body[1]]))
                if len(body) == 2 and body[1] in news:
                    terms.append(self.product(rule, known[body[0]], news[body[1]]))
                for term in terms:
                    found[head](~known[head].S, gb.binary.any) << term
            news = {symbol: fresh for symbol, fresh in found.items() if fresh.nvals}
        return known


def main() -> None:
    solver = Solver(Path(sys.argv[1]))
    *rules, _, (start,) = filter(None, map(str.split, Path(sys.argv[2]).read_text().splitlines()))
    began = time.perf_counter()
    pairs = solver.solve(rules)[start].nvals
    print(pairs, time.perf_counter() - began)


if __name__ == "__main__":
    main()
