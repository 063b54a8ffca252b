"""Times orthomosaics of wheat beside supervision's windowed slicer: `python -m benchmarks.orthomosaic WORKSPACE`.

The workspace is that of `benchmarks.speed`. The peers have the merge that it chose, and try its two large slices.
Each system's time is its least.
"""

import json
import math
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

from benchmarks.frames import SIDE
from benchmarks.processes import Finished, run, run_system
from ricecount.bundle import Bundle
from ricecount.labels.folder import find_labelled
from ricecount.pipeline.files import write_rows
from tests.mosaics import UTM, placed

RESULTS = Path(__file__).parent / "results"
FILES = ((0.2, "jpeg"), (0.2, "deflate"), (2, "jpeg"))  # gigapixels and compression
SLICES, REPEATS = ((1184, 992), (1472, 1312)), 2
PEER = {"overlap_wh": 96, "overlap_metric": "IOS", "iou_threshold": 0.7}


def write_field(path: Path, tiles: Path, gigapixels: float, compression: str) -> int:
    """Returns its number of heads."""
    photos = [
        (photo.pixels().transpose(2, 0, 1), len(labels)) for photo, labels in (t.open() for t in find_labelled(tiles))
    ]
    across = round(math.sqrt(gigapixels * 1e9) / SIDE)
    drawn = np.random.default_rng(0).integers(len(photos), size=(across, across))
    layout = {"width": across * SIDE, "height": across * SIDE, "count": 3, "dtype": "uint8", "BIGTIFF": "YES"}
    packing = {"photometric": "ycbcr", "jpeg_quality": 90} if compression == "jpeg" else {"predictor": 2, "zlevel": 1}
    packing |= {"compress": compression, "tiled": True, "blockxsize": 512, "blockysize": 512, "num_threads": "all_cpus"}
    with rasterio.open(path, "w", "GTiff", crs=UTM, transform=placed(1), **layout, **packing) as file:
        for row, column in product(range(across), repeat=2):
            file.write(photos[drawn[row, column]][0], window=Window(column * SIDE, row * SIDE, SIDE, SIDE))
    return sum(photos[index][1] for index in drawn.ravel())


def ours(path: Path) -> tuple[int, Finished]:
    finished = run("ricecount", "count", path, "--model", "wheat", "--json")
    return json.loads(finished.lines[0])["count"], finished


def peer(path: Path, system: str, settings: dict) -> tuple[int, Finished]:
    (result,), finished = run_system(system, [settings], [[str(path)]], 0)
    return len(result["boxes"][0]), finished


def main(workspace: Path, scratch: Path) -> None:
    yolov8n, rows = workspace / "models/studies/candidates/yolov8n", []
    run(sys.executable, "-m", "benchmarks.peer_models", yolov8n, workspace / "prepared/train", scratch)
    settings = PEER | {"model": str(scratch / "yolov8n_int8_openvino_model"), "windowed": True}
    settings["score"] = Bundle.open(yolov8n).card.thresholds.score
    peers = {
        "supervision, tuned": ("supervision", settings | {"tuned": True}),
        "supervision, own OpenVINO callback": ("supervision_on_openvino", settings | {"thread_workers": 2}),
    }
    for gigapixels, compression in FILES:
        true = write_field(path := scratch / "field.tif", workspace / "prepared/test", gigapixels, compression)
        runs = {"ricecount, wheat": [ours(path) for _ in range(REPEATS)]}
        for name, (system, chosen) in peers.items() if gigapixels < 1 else ():
            runs[name] = [peer(path, system, chosen | {"size": size}) for size in SLICES * REPEATS]
        for name, tries in runs.items():
            count, finished = min(tries, key=lambda tried: tried[1].seconds)
            measured = {"seconds": round(finished.seconds, 1), "peak_mb": round(finished.megabytes)}
            measured["count_error_percent"] = round(100 * (count / true - 1), 1)
            rows.append({"system": name, "gigapixels": gigapixels, "compression": compression} | measured)
            print(rows[-1], flush=True)
    write_rows(RESULTS / "orthomosaic.csv", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
