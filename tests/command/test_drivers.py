"""A missing, old or failing driver or NVRTC: `cuda` names the fault, and `auto` takes the CPU."""

import os

import pytest

from conftest import COMMAND

DRIVER = COMMAND.parent / "tests/libstand_in_driver.so"
NVRTC = COMMAND.parent / "tests/libstand_in_nvrtc.so"
NODES = 1 << 17
QUESTION = "distances g.txt --from-file sources.txt --count"


@pytest.fixture(scope="module")
def edges():
    return "".join(
        f"{v} {(v * step + 1) % NODES} {1 + v % 7}\n" for v in range(NODES) for step in (1, 5, 77)
    )


def machine(kleene, driver=DRIVER, **variables):
    """One on which the loader finds `driver` first, and a GPU seems ready enough to be tried."""
    (kleene.folder / "libcuda.so.1").symlink_to(driver)
    (kleene.folder / "kernels").mkdir()
    kleene.write("kernels/warm", "")
    folder = str(kleene.folder)
    paths = {"LD_LIBRARY_PATH": folder, "KLEENE_CACHE_DIR": folder, "KLEENE_NVRTC": str(NVRTC)}
    if driver == DRIVER:
        paths["LD_PRELOAD"] = "libcuda.so.1"
    return os.environ | paths | variables


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"driver": os.devnull}, "no NVIDIA driver"),
        ({"driver": NVRTC}, "driver is too old"),
        ({"STAND_IN_FAULT": "cuInit=100"}, "start the NVIDIA driver: the driver's words"),
        ({"STAND_IN_FAULT": "cuDevicePrimaryCtxRetain=2"}, "create a CUDA context"),
        ({"STAND_IN_FAULT": "cuMemAlloc_v2=2"}, "GPU memory"),
        ({"STAND_IN_FAULT": "cuMemHostAlloc=2"}, "pinned host memory"),
        ({"STAND_IN_FAULT": "cuMemcpyAsync=719"}, "copy to the GPU"),
        ({"STAND_IN_FAULT": "cuModuleLoadDataEx=209"}, "cannot load"),
        ({"STAND_IN_FAULT": "cuEventQuery=719"}, "finish the work"),
        ({"KLEENE_NVRTC": "libnvrtc.so.99"}, "check KLEENE_NVRTC"),
        ({"STAND_IN_RELEASE": "118"}, "not NVRTC 12 or later"),
        ({"STAND_IN_RELEASE": "120"}, "NVRTC_ERROR_INVALID_OPTION"),
    ],
)
def test_a_fault_is_named_or_got_round(kleene, edges, fault, cause):
    env = machine(kleene, **fault)
    for line in ("hops deps.csv --from app", "components deps.csv"):
        assert cause in kleene.error(f"{line} --device cuda", code=3, env=env)
    assert kleene("devices", env=env).splitlines()[1].startswith("cpu\t")

    kleene.write("g.txt", edges)
    kleene.write("sources.txt", "0\n" * 32)
    out, plan = kleene.run(f"{QUESTION} --device auto --threads 1 --explain", env=env)
    assert int(out) == 32 * NODES
    if "driver" not in fault:
        assert "no GPU works" in plan


def test_components_leave_a_gpu_that_fails(kleene):
    env = machine(kleene, STAND_IN_FAULT="cuModuleLoadDataEx=209")
    kleene.write("g.gr", f"p tw {1 << 24} 1\n1 2\n")
    out, plan = kleene.run("components g.gr --count --device auto --threads 1 --explain", env=env)
    assert int(out) == (1 << 24) - 1
    assert "the GPU failed" in plan
