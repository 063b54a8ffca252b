"""Photos of many sizes against as many of one, each with an empty compile cache: `python -m benchmarks.shapes FRAME`.

The photos are cut from the frame, and both sets have the same number of pixels.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.processes import run
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.pipeline.files import write_json

RESULTS = Path(__file__).parent / "results"
PHOTOS, SHORTEST, LONGEST = 2000, 300, 1400


def write_cuts(frame: np.ndarray, sizes: np.ndarray, folder: Path) -> Path:
    folder.mkdir()
    corners = np.random.default_rng(1).integers(0, frame.shape[:2] - sizes + 1)
    for number, ((y, x), (height, width)) in enumerate(zip(corners, sizes, strict=True)):
        (folder / f"{number}.jpg").write_bytes(encode_jpeg(frame[y : y + height, x : x + width].copy()))
    return folder


def measure(photos: Path, *options: str) -> dict:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"], before = cache, os.times()
        done = run("ricecount", "count", photos, "--json", "--device", "cpu", *options)
        return {
            "seconds": round(done.seconds, 1),
            "cpu_seconds": round(sum(os.times()[2:4]) - sum(before[2:4]), 1),
            "peak_mb": round(done.megabytes),
            "cache_mb": round(sum(path.stat().st_size for path in Path(cache).rglob("*")) / 2**20, 1),
        }


def main(frame: Path, options: list[str], scratch: Path) -> None:
    pixels, varied = Photo.open(frame).pixels(), np.random.default_rng(0).integers(SHORTEST, LONGEST, (PHOTOS, 2))
    equal = np.full_like(varied, round(varied.prod(axis=1).mean() ** 0.5))
    sets = {"one_size": equal, "many_sizes": varied}
    results = {name: measure(write_cuts(pixels, sizes, scratch / name), *options) for name, sizes in sets.items()}
    write_json(RESULTS / "shapes.json", results)
    print(json.dumps(results))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), sys.argv[2:], Path(temporary))
