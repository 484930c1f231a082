import os

import pytest

import kleene
from support import ROOT


@pytest.fixture(scope="session")
def gpu():
    if len(kleene.devices()) == 1 and os.environ.get("KLEENE_REQUIRE_GPU") != "1":
        pytest.skip("no GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture
def deps(device):
    return kleene.read(ROOT / "examples/deps.csv", device=device)
