"""What `--scale auto` costs on wheat: `python -m benchmarks.scale WORKSPACE/prepared/test`."""

import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

import ricecount
from benchmarks.frames import QUALITY, write_frames
from ricecount.evaluation.measures import count_measures
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.labels.folder import find_labelled
from ricecount.pipeline.files import write_rows

RESULTS = Path(__file__).parent / "results"
FACTORS, FRAMES, REPEATS = (1, 0.6, 2, 4), 6, 3
LARGEST = 80e6  # pixels: a frame is cropped so that it stays within this when enlarged


def resized(photo: Photo, factor: float) -> tuple[bytes, bytes]:
    """The original, and the same view at another size."""
    share = min((LARGEST / photo.width / photo.height) ** 0.5 / factor, 1)
    view = Photo.open(photo.pixels()[: round(photo.height * share), : round(photo.width * share)])
    return photo.source if share == 1 else encode_jpeg(view.pixels(), QUALITY), encode_jpeg(
        view.pixels(factor), QUALITY
    )


def compare(counter, labelled, factor: float) -> dict:
    originals, files = zip(*(resized(photo.open()[0], factor) for photo in labelled), strict=True)
    files, before = originals if factor == 1 else files, [found.count for found in counter.count_many(originals, 1)]
    results = list(counter.count_many(files))
    scales, counts = Counter(found.scale for found in results), np.array([found.count for found in results])
    seconds = {"auto": [], scales.most_common(1)[0][0]: []}
    for scale in list(seconds) * REPEATS:
        start = time.perf_counter()
        list(counter.count_many(files, scale))
        seconds[scale].append((time.perf_counter() - start) / len(files))
    automatic, given = map(statistics.median, seconds.values())
    return {
        "factor": factor,
        "scales": " ".join(f"{scale:g}×{times}" for scale, times in scales.most_common()),
        "total_change_percent": round(100 * (counts.sum() / sum(before) - 1), 1),
        "mean_change_percent": round(count_measures(counts, np.array(before))["mape"], 1),
        "auto_s": round(automatic, 4),
        "given_s": round(given, 4),
        "time_ratio": round(automatic / given, 2),
    }


def main(photos: Path, scratch: Path) -> None:
    counter, rows = ricecount.load("wheat", "cpu"), []
    for kind, labelled in (("photos", find_labelled(photos)), ("frames", write_frames(photos, scratch, FRAMES))):
        for factor in FACTORS:
            rows.append({"input": kind} | compare(counter, labelled, factor))
            print(rows[-1], flush=True)
    write_rows(RESULTS / "scale.csv", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
