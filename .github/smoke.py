"""Counts and serves with the installed command, on any system: `python .github/smoke.py`. It needs the serve extra."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from servers import descendants, serving, wait_for  # noqa: E402

from ricecount.service.stopping import is_running  # noqa: E402

PHOTO = ROOT / "docs/portal.jpg"  # it shows a field


def count(scratch: Path) -> int:
    """On GitHub's Windows machines, the checkout and the temporary folder are on two drives."""
    copy = shutil.copy(PHOTO, scratch / "a b.jpg")
    command = ["ricecount", "count", PHOTO, copy, "--scale", "1", "--json", "--out", scratch / "results"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    first, second = (json.loads(line)["count"] for line in lines)
    assert first == second > 0
    assert len((scratch / "results/counts.csv").read_bytes().splitlines()) == 3
    return first


def serve(expected: int) -> None:
    upload = {"files": {"image": PHOTO.read_bytes()}, "data": {"scale": "1"}}
    with serving("ricecount", "serve") as service:
        assert service.post("/count", **upload).json()["count"] == expected
        assert service.get("/portal/app.js").headers["content-type"].startswith("text/javascript")
        descendants(service, "cpu_runner")[-1].kill()
        assert service.post("/count", **upload).json()["count"] == expected
        assert "ricecount_runners_replaced_total 1.0" in service.get("/metrics").text
        family = psutil.Process(service.process.pid).children(recursive=True)
    wait_for(lambda: not any(is_running(member.pid) for member in family))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        serve(panicles := count(Path(folder)))
    print(f"Counted and served {panicles} panicles.")
