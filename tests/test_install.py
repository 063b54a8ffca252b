"""The base install, from the built wheel. test_pipeline.py runs in an install with extras, from a git URL."""

import json
import sys

import pytest
from conftest import ROOT, run
from environments import LOOPBACK, Environment

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    return Environment(folder / "venv", next(folder.glob("*.whl")))


def test_it_is_under_400_mb_and_has_no_torch(base):
    assert sum(path.lstat().st_size for path in base.folder.glob("lib/**/*")) < 400e6
    assert not list(base.packages.glob("torch*"))


def test_it_counts_with_the_shipped_model_and_reaches_no_other_host(base, flight, counter):
    done = run(base.bin / "ricecount", "count", "a.jpg", "--json", "--out", "../results", cwd=flight)
    assert json.loads(done.stdout)["count"] == counter.count(flight / "a.jpg").count > 0
    assert base.hosts() <= LOOPBACK


@pytest.mark.parametrize(("command", "extra"), [(["serve"], "serve"), (["init", "new"], "train"), (["runs"], "train")])
def test_a_command_names_the_extra_that_it_needs(base, tmp_path, command, extra):
    assert f"[{extra}]" in run(base.bin / "ricecount", *command, cwd=tmp_path, status=1).stderr
