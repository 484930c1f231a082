import inspect

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from scipy.sparse import csgraph as theirs

from kleene import csgraph as ours
from support import random_matrix


def assert_same(found, expected):
    assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("name", ["shortest_path", "dijkstra", "connected_components"])
def test_the_signature_is_the_one_that_scipy_documents(name):
    documented = " ".join(getattr(theirs, name).__doc__.split())
    parameters = inspect.signature(getattr(ours, name)).parameters.values()
    plain = ", ".join(str(each.replace(annotation=each.empty)) for each in parameters)
    assert documented.startswith(f"{name}({plain.replace('=inf', '=np.inf')})")


@pytest.mark.parametrize("indices", [None, 3, -1, [5], [9, 2, 9], [[0, 1], [2, 3]], []])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("options", [{}, {"unweighted": True}, {"limit": 90.5}, {"limit": 0}])
def test_distances(indices, directed, options):
    matrix = random_matrix(60, 130)
    assert_same(
        ours.dijkstra(matrix, directed, indices, **options),
        theirs.dijkstra(matrix, directed, indices, **options),
    )


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("min_only", [True, False])
def test_predecessors(directed, min_only):
    matrix = random_matrix()
    # No two paths then weigh the same.
    matrix.data = np.random.default_rng(1).random(matrix.nnz)
    options = {"indices": [4, 90, 17], "return_predecessors": True, "min_only": min_only}
    expected = theirs.dijkstra(matrix, directed, **options)
    for found, wanted in zip(ours.dijkstra(matrix, directed, **options), expected, strict=True):
        assert_same(found, wanted)


def test_tied_predecessors_lie_on_best_paths():
    matrix = random_matrix()
    hops, before = ours.shortest_path(matrix, unweighted=True, return_predecessors=True)
    assert_same(hops, theirs.shortest_path(matrix, unweighted=True))
    assert_same(before == -9999, np.isinf(hops) | (hops == 0))
    lines, nodes = (before >= 0).nonzero()
    assert matrix[before[lines, nodes], nodes].all()
    assert_same(hops[lines, before[lines, nodes]] + 1, hops[lines, nodes])


def test_edges_that_weigh_nothing_close_no_cycle_of_predecessors():
    cells = ([1, 0, 0, 1e-30, 1e-30], ([3, 0, 1, 1, 2], [0, 1, 0, 2, 1]))
    matrix = scipy.sparse.csr_array(cells, shape=(4, 4))
    assert ours.dijkstra(matrix, True, 3, True)[1].tolist() == [3, 0, 1, -9999]
    assert ours.dijkstra(matrix, True, 3, True, limit=0.5)[1].tolist() == [-9999] * 4


def test_integers_round_as_floats_do():
    matrix = scipy.sparse.csr_array(([2**53, 1, 1], ([0, 1, 2], [1, 2, 3])), shape=(4, 4))
    assert_array_equal(ours.dijkstra(matrix, True, 0, True), theirs.dijkstra(matrix, True, 0, True))


def test_dense_masked_and_repeated_entries_mean_what_they_do_to_scipy():
    dense = np.array([[0, 2, np.inf], [0, 0, 1e-3], [np.nan, 0, 0]])
    repeats = scipy.sparse.coo_array(([1, 2, 0], ([0, 0, 1], [1, 1, 2])), shape=(3, 3))
    masked = np.ma.masked_invalid(dense)
    integers = random_matrix(20, 60, dtype=np.int64).tocsc()
    for matrix in (dense, np.array([[0, 3], [0, 0]]), repeats, masked, integers):
        assert_same(ours.shortest_path(matrix), theirs.shortest_path(matrix, method="D"))


def test_negative_weights():
    matrix = scipy.sparse.csr_array(([2.0, 6, -5, 1], ([0, 0, 2, 1], [1, 2, 1, 3])), shape=(4, 4))
    assert_same(ours.shortest_path(matrix), theirs.shortest_path(matrix, method="BF"))
    with pytest.raises(theirs.NegativeCycleError):
        ours.shortest_path(matrix, directed=False)


@pytest.mark.parametrize("directed", [True, False])
def test_components(directed):
    matrix = random_matrix(300, 400)
    count, labels = ours.connected_components(matrix, directed)
    assert count == ours.connected_components(matrix, directed, return_labels=False)
    assert count == theirs.connected_components(matrix, directed)[0]
    assert_same(labels, theirs.connected_components(matrix, directed)[1])
    count, labels = ours.connected_components(matrix, directed, "strong")
    expected_count, expected = theirs.connected_components(matrix, directed, "strong")
    assert count == expected_count == len(set(zip(labels, expected, strict=True)))
    assert set(labels) == set(range(count))


@pytest.mark.parametrize("module", [ours, theirs])
def test_bad_arguments_are_value_errors(module):
    matrix = random_matrix(5, 5)
    for call, message in (
        (lambda: module.dijkstra(matrix, indices=5), "out of range"),
        (lambda: module.dijkstra(matrix, limit=-1), "limit"),
        (lambda: module.dijkstra(matrix[:2]), r"square|\(N, N\)"),
        (lambda: module.shortest_path(matrix, method="A*"), "method"),
        (lambda: module.connected_components(matrix, connection="firm"), "connection"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
