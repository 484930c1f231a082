import numpy as np
import pytest

import kleene
from support import lattice, random_matrix, rows

pytestmark = pytest.mark.usefixtures("gpu")
BUSY_CYCLES = 300_000_000


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def test_strided_columns_on_the_gpu(torch, cupy):
    edges = [[0, 2, 5], [2, 3, 1], [3, 1, 2]]
    for columns in (
        torch.tensor(edges).T,
        torch.tensor(edges).pin_memory().T,
        torch.tensor(edges, dtype=torch.int32, device="cuda").T,
        torch.tensor(edges, dtype=torch.float32, device="cuda", requires_grad=True).T,
        cupy.array(edges).T,
        cupy.array(edges)[::-1].T,
    ):
        graph = kleene.Graph.from_edges(*columns, device=torch.device("cuda"))
        assert graph.distances(0, output="dense").tolist() == [[0, 8, 5, 6]]
    assert kleene.Graph.from_edges(*cupy.empty((2, 0), int)).edge_count == 0


def test_a_sparse_matrix_of_cupy(cupy):
    from cupyx.scipy.sparse import csr_matrix

    matrix = random_matrix()
    expected = rows(kleene.Graph.from_scipy(matrix).distances(3))
    assert rows(kleene.Graph.from_scipy(csr_matrix(matrix)).distances(3)) == expected


def test_the_stream_of_pytorch_is_waited_for(torch):
    graph = lattice(5, device="cuda")
    sources = torch.zeros(2, dtype=torch.int64, device="cuda")
    graph.hops(sources.add_(1))
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(BUSY_CYCLES)
        assert graph.hops(sources.add_(6), output="summary")["query"].tolist() == [7, 7]


def test_the_stream_of_cupy_is_waited_for(cupy):
    late = cupy.RawKernel(
        """extern "C" __global__ void late(long long* cell, long long cycles) {
             for (long long start = clock64(); clock64() - start < cycles;) {}
             *cell = 7;
           }""",
        "late",
    )
    graph, sources = lattice(5, device="cuda"), cupy.array([1])
    graph.hops(sources)
    with cupy.cuda.Stream(non_blocking=True):
        late((1,), (1,), (sources, np.int64(BUSY_CYCLES)))
        assert graph.hops(sources, output="summary")["query"].tolist() == [7]


@pytest.mark.parametrize("shape", ["grid", "lanes", "block"])
@pytest.mark.parametrize("to", [None, [150, 3, 150]])
def test_a_dense_result_stays_on_the_gpu(cupy, shape, to):
    for dtype in (np.int64, np.float64):
        graph = kleene.Graph.from_scipy(random_matrix(dtype=dtype), device="cuda")
        for job, options in (("reach", {}), ("hops", {"dtype": float}), ("distances", {})):
            options = {"output": "dense", "to": to, **options}
            expected = getattr(graph.to("cpu"), job)(**options)
            matrix = cupy.from_dlpack(getattr(graph, job)(on_gpu=True, shape=shape, **options))
            np.testing.assert_array_equal(matrix.get(), expected, strict=True)


def test_its_cells_do_not_pass_the_host_and_outlive_the_graph(torch):
    graph = lattice(100, device="cuda")
    expected = graph.to("cpu").distances(range(64), output="dense")
    matrix = torch.from_dlpack(graph.distances(range(64), output="dense", on_gpu=True))
    assert graph.stats["readback_bytes"] < expected.nbytes / 100
    graph.distances(range(64, 128), output="dense", on_gpu=True)
    del graph
    assert matrix.is_cuda
    assert np.array_equal(matrix.cpu(), expected)


def test_an_answer_of_the_host_is_uploaded(torch):
    graph = lattice(4)
    matrix = torch.from_dlpack(graph.hops([3, 5], output="dense", on_gpu=True))
    assert matrix.is_cuda
    assert np.array_equal(matrix.cpu(), graph.hops([3, 5], output="dense"))
