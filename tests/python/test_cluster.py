import os
import signal

import dask
import numpy as np
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import kleene
from support import ROOT, lattice, rows


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    # On a busy machine, the cluster would give up a worker that is slow to restart.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"})
    with patience, cluster, Client(cluster) as connected:
        yield connected


def resident(client):
    """For each worker, the identities of its graphs."""

    def graphs(dask_worker):
        contents = [getattr(each, "content", None) for each in dask_worker.plugins.values()]
        return [id(each) for each in contents if isinstance(each, kleene.Graph)]

    return client.run(graphs)


def use_both_workers(spread):
    """A quick worker may steal all of one run from a slow one."""
    used = set()
    for _ in range(100):
        spread.hops(output="count")
        used |= {shard["worker"] for shard in spread.stats}
        if len(used) == 2:
            return
    pytest.fail("a worker took no shard")


def kill_a_worker_at(client, task, folder):
    """One worker dies when it has finished so many tasks, and before anyone has their results."""

    class Death(WorkerPlugin):
        finished = 0

        def transition(self, key, start, finish, **_):
            self.finished += finish == "memory"
            if self.finished == task and not (folder / "died").exists():
                (folder / "died").touch()
                os.kill(os.getpid(), signal.SIGKILL)

    client.wait_for_workers(2, timeout=120)
    client.register_plugin(Death(), name="death")


def test_answers_are_those_of_the_local_graph(client, deps):
    cuts = [{"from": "app", "cut": [edge]} for edge in (("app", "web"), ("tls", "libc"))] * 3
    with deps.distribute(client, shard_queries=2) as spread:
        for ask in (
            lambda graph: graph.distances(paths=True),
            lambda graph: graph.hops(output="summary", reverse=True),
            lambda graph: graph.reach(output="per_node"),
            lambda graph: graph.distances(queries=cuts),
            lambda graph: graph.hops([]),
            lambda graph: graph.dataflow({"x": "app", "y": "cli", "z": "web"}, {"x": "web"}),
            lambda graph: graph.run(ROOT / "examples/rules/widest.kl"),
            lambda graph: graph.cfl("S -> runtime S | dev"),
        ):
            assert rows(ask(spread)) == rows(ask(deps))
        assert spread.reach(output="count") == deps.reach(output="count")
        options = {"to": ["tls", "app"], "output": "dense"}
        assert np.array_equal(spread.hops(**options), deps.hops(**options))
        assert [row for chunk in spread.hops(output="chunks") for row in rows(chunk)] == rows(
            deps.hops()
        )
        assert all(shard["device"].startswith(deps.device) for shard in spread.stats)


def test_the_graph_stays_resident_until_it_is_closed(client):
    with lattice(20).distribute(client, shard_queries=10) as spread:
        use_both_workers(spread)
        before = resident(client)
        assert [len(graphs) for graphs in before.values()] == [1, 1]
        spread.distances(output="count")
        assert resident(client) == before
    assert not any(resident(client).values())
    with pytest.raises(kleene.InputError, match="closed"):
        spread.hops(0)


def test_errors_keep_their_types_and_name_the_right_query(client):
    graph = kleene.Graph.from_edges([0, 5], [1, 5], [1, -1])
    with graph.distribute(client, shard_queries=1) as spread:
        with pytest.raises(kleene.ConvergenceError, match="5"):
            spread.distances()
        assert spread.distances(0, output="count") == 2
    with lattice(300).distribute(client, shard_queries=8) as spread:
        with pytest.raises(kleene.Interrupted):
            spread.distances(output="count", time_limit=0.2)
        assert spread.reach(0, output="count") == 90_000


def test_parts_never_replace_other_files(client, tmp_path):
    (tmp_path / "mine").write_text("kept")
    with lattice(2).distribute(client) as spread, pytest.raises(kleene.InputError, match="exists"):
        spread.hops(file=tmp_path, output_format="parquet")
    assert (tmp_path / "mine").read_text() == "kept"


@pytest.mark.parametrize("to_parts", [False, True])
def test_a_worker_is_killed_midway(client, tmp_path, to_parts):
    graph = lattice(20)
    with graph.distribute(client, shard_queries=10) as spread:
        kill_a_worker_at(client, 5, tmp_path)
        if to_parts:
            spread.distances(file=tmp_path / "rows.parquet", time_limit=120)
            assert len(os.listdir(tmp_path / "rows.parquet")) == 40
            found = pq.read_table(tmp_path / "rows.parquet")
        else:
            found = spread.distances(time_limit=120).to_arrow()
        assert (tmp_path / "died").exists()
        assert found == graph.distances().to_arrow()

        # The worker that takes its place is given the graph too.
        client.wait_for_workers(2, timeout=120)
        use_both_workers(spread)
