"""Scores models as deployed on the test photos: `python -m benchmarks.accuracy WORKSPACE SITES.csv MODEL...`."""

import contextlib
import io
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import ricecount
from benchmarks.frames import write_frames
from ricecount.evaluation.measures import block_counts, count_measures, measure, precision_curves
from ricecount.evaluation.run import try_on
from ricecount.labels.folder import find_labelled
from ricecount.pipeline.files import read_rows, write_rows
from tests.coco_reference import coco_precisions

RESULTS = Path(__file__).parent / "results"
RESAMPLES, FRAMES = 1000, 10
BLOCK = 1150  # holds about 140 heads, as a PanicleDetect plot holds panicles
WINDOWS = (640, 896, 1152, 1472, 2048, 5472)


def intervals(outcomes) -> dict:
    """95% of the figures of photos drawn with replacement lie within these."""
    rng, draws = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        drawn = [outcomes[index] for index in rng.integers(len(outcomes), size=len(outcomes))]
        counts = count_measures(*np.array([(len(o.counted), len(o.truth)) for o in drawn]).T)
        draws.append((precision_curves(drawn)[0].mean(), counts["rmse"], counts["r2"]))
    bounds = zip(("map50", "rmse", "r2"), np.percentile(draws, [2.5, 97.5], axis=0).T, strict=True)
    return {f"{name}_{end}": value for name, pair in bounds for end, value in zip(("low", "high"), pair, strict=True)}


def within_site_r2(outcomes, sites: dict[str, str]) -> float:
    """Against each site's own mean, so that telling a dense trial from a sparse one earns nothing."""
    site = np.array([sites[Path(o.name).stem.rsplit("-", 1)[0]] for o in outcomes])
    counted, true = np.array([(len(o.counted), len(o.truth)) for o in outcomes]).T
    spread = sum(np.square(true[site == name] - true[site == name].mean()).sum() for name in set(site) - {""})
    return 1 - np.square(counted - true)[site != ""].sum() / spread


def on_frames(counter, frames) -> dict:
    opened = [frame.open() for frame in frames]
    counted, true = np.hstack(
        [
            [
                block_counts(boxes, photo.width, photo.height, BLOCK)
                for boxes in (counter.count(photo, 1).detections, truth)
            ]
            for photo, truth in opened
        ]
    )
    # Each window size puts every seam somewhere else; the largest has none.
    by_grid = np.array([[replace(counter, window=w).count(photo, 1).count for w in WINDOWS] for photo, _ in opened[:3]])
    return {
        "block_heads": true.mean(),
        "block_mape": count_measures(counted, true)["mape"],
        "frame_bias_percent": 100 * (counted.sum() / true.sum() - 1),
        "grid_range_percent": (100 * np.ptp(by_grid, axis=1) / by_grid.mean(axis=1)).max(),
    }


def main(workspace: Path, sites_file: Path, models: list[str], scratch: Path) -> None:
    sites = {Path(row["image"]).stem: row["site"] for row in read_rows(sites_file)}
    photos, frames = (
        find_labelled(workspace / "prepared/test"),
        write_frames(workspace / "prepared/test", scratch, FRAMES),
    )
    rows = []
    for model in models:
        counter = ricecount.load(model, "cpu")
        outcomes = try_on(counter, photos, 1)
        with contextlib.redirect_stdout(io.StringIO()):
            reference = coco_precisions(outcomes)
        figures = measure(outcomes) | intervals(outcomes) | on_frames(counter, frames)
        figures["within_site_r2"] = within_site_r2(outcomes, sites)
        figures |= {"pycocotools_map50": reference[0].mean(), "pycocotools_map50_95": reference.mean()}
        rows.append({"model": counter.model} | {name: round(float(value), 4) for name, value in figures.items()})
        print(rows[-1], flush=True)
    write_rows(RESULTS / "accuracy.csv", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:], Path(temporary))
