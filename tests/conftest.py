import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Before ricecount reads them: tests must not touch the user's cache, data or stores.
HOME = tempfile.TemporaryDirectory(prefix="ricecount-tests-")
os.environ.update({name: f"{HOME.name}/{name}" for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "BENTOML_HOME")})
os.environ.update(DVC_SITE_CACHE_DIR=f"{HOME.name}/dvc", COLUMNS="200")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ.pop("MLFLOW_TRACKING_URI", None)

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402
from servers import chromium  # noqa: E402

import ricecount  # noqa: E402
from ricecount.datasets.simulate import simulate  # noqa: E402
from ricecount.images.photo import encode_jpeg  # noqa: E402

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


def pytest_collection_modifyitems(items):
    """The longest file goes first, and the other worker takes the rest meanwhile."""
    items.sort(key=lambda item: item.path.name != "test_pipeline.py")


def run(*command, cwd=None, status=0):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=900, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture(scope="session")
def paddy():
    """Pixels and labels of a simulated frame that needs several windows, with sides off the grid."""
    return simulate(1700, 1590, 56, seed=11)[:2]


@pytest.fixture(scope="session")
def tile(paddy):
    return paddy[0][:420, :530].copy()


@pytest.fixture(scope="session")
def counter():
    return ricecount.load(device="cpu")


@pytest.fixture
def flight(tmp_path, paddy):
    """A folder of three different photos; two share a name."""
    folder = tmp_path / "flight"
    for number, name in enumerate(["a.jpg", "田 1/a.JPG", "=1+1.jpeg"]):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encode_jpeg(paddy[0][400 * number : 400 * number + 380, :500]))
    return folder


@pytest.fixture
def page():
    """A Chromium page. It fails the test if a script does, or if anything is asked of another host."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with chromium() as browser:
        opened, faults = browser.new_page(viewport={"width": 1280, "height": 800}, has_touch=True), []
        opened.on("pageerror", faults.append)
        opened.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield opened
    assert not faults
