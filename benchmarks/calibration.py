"""How often calibration's intervals hold the truth: `python -m benchmarks.calibration WHEAT_FOLDER SCRATCH [SITE...]`.

People's published boxes stand in for the clicks. A plot is one photo, or five whose heads are of a like length, so
that a plot shares its model's errors as a variety would. It also times a trial of 5,000 plots.
"""

import csv
import shutil
import sys
from itertools import product
from pathlib import Path

import numpy as np

import ricecount
from benchmarks.adapting import by_site
from benchmarks.processes import run
from ricecount.calibration.cells import Cells
from ricecount.calibration.draws import Draws
from ricecount.calibration.estimate import CountedSquares
from ricecount.calibration.sampling import draw_cells
from ricecount.detections import Detections
from ricecount.fields.student import student_t
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.labels.folder import LabelledPhoto, find_labelled
from ricecount.pipeline.files import write_json, write_rows
from ricecount.trial.folder import Folder
from ricecount.trial.squares import SampledGround

RESULTS = Path(__file__).parent / "results"
SITES, MODELS = ("ETHZ_1", "Arvalis_3"), ("wheat", "rice")
DRAWS, SQUARES, PHOTOS_A_PLOT, PLOTS = 1000, 30, 5, 5000


def centred_in(labels: Detections, box) -> int:
    return int(((labels.centres >= box[:2]) & (labels.centres < box[2:])).all(axis=1).sum())


def coverage(cells: Cells, labels: list[Detections]) -> dict:
    true = np.array([centred_in(labels[picture], box) for picture, box in zip(cells.picture, cells.boxes, strict=True)])
    lengths = [np.median(each.sizes.max(axis=1)) if each else 0 for each in labels]
    groups = {"photos": cells.picture, "plots": (np.argsort(np.argsort(lengths)) // PHOTOS_A_PLOT)[cells.picture]}
    truth, everywhere, seen = true.sum() / cells.counted.sum(), np.ones(len(true), bool), []
    for seed in range(DRAWS):
        index, chances = draw_cells(cells, everywhere, SQUARES, np.random.default_rng(seed))
        squares = CountedSquares(cells, everywhere, index, true[index], 1 / chances)
        ratio = squares.ratio()
        row = {"trial_held": abs(ratio.value - truth) <= ratio.margin, "trial_margin": ratio.margin / ratio.value}
        for name, group in groups.items():
            found, totals = squares.by_group(ratio, group, group.max() + 1), np.bincount(group, true)
            row[f"{name}_held"] = np.mean(
                abs(ratio.value * found.counted + found.shift - totals) <= found.margin + 1e-6
            )
            row[f"{name}_margin"] = found.margin.sum() / totals.sum()
        seen.append(row | {"error": ratio.value / truth - 1})
    means = {name: np.mean([row[name] for row in seen]) for name in seen[0]}
    means["error"] = np.sqrt(np.mean([row["error"] ** 2 for row in seen]))
    # Without a model: random squares of the same cells, and as many as give the same interval.
    sizes = np.arange(4, len(true) + 1)
    alone = [student_t(n - 1) * true.std(ddof=1) / true.mean() * np.sqrt(1 / n - 1 / len(true)) for n in sizes]
    needed = sizes[np.argmax(np.array(alone) <= means["trial_margin"])]
    # The site's few photos are soon counted in full. A trial's are not.
    unlimited = (student_t(needed) * true.std(ddof=1) / true.mean() / means["trial_margin"]) ** 2
    return {f"{name}_percent": round(100 * float(value), 1) for name, value in means.items()} | {
        "true_ratio": round(float(truth), 3),
        "heads_a_square": round(true.mean(), 1),
        "times_the_clicks_alone": round(needed / SQUARES, 1),
        "in_a_large_trial": round(unlimited / SQUARES, 1),
    }


def at_site(photos: list[LabelledPhoto], model: str, out: Path) -> dict:
    images = [photo.image for photo in photos]
    summary = ricecount.open_trial(out).count(images, ricecount.load(model, "cpu"), overlays=None)
    return coverage(SampledGround(Folder(out), summary, Draws()).cells, [photo.open()[1] for photo in photos])


def many_plots(photos: list[LabelledPhoto], folder: Path) -> dict:
    """Each plot has a photo of its own: a corner of a wheat photo."""
    if not (folder / "out").exists():
        (folder / "in").mkdir(parents=True, exist_ok=True)
        for plot in range(PLOTS):
            corner = Photo.open(photos[plot % len(photos)].image).pixels()[plot // len(photos) * 32 :][:320, :320]
            (folder / f"in/{plot}.jpg").write_bytes(encode_jpeg(corner))
        (folder / "book.csv").write_text("plot,variety\n" + "".join(f"{n},V{n % 500}\n" for n in range(PLOTS)))
        options = ("--model", "wheat", "--scale", 1, "--gsd-mm", 1, "--no-overlays", "--json")
        run("ricecount", "count", folder / "in", "--book", folder / "book.csv", "--out", folder / "out", *options)
    shutil.rmtree(folder / "out/calibration", ignore_errors=True)
    steps = {"draw": run("ricecount", "calibrate", folder / "out", "--draw", SQUARES)}
    with (table := folder / "out/calibration/squares.csv").open(encoding="utf-8-sig") as file:
        write_rows(table, [row | {"count": 8 + number % 9} for number, row in enumerate(csv.DictReader(file))])
    steps["calibrate"] = run("ricecount", "calibrate", folder / "out")
    return {
        name: {"seconds": round(s.seconds, 1), "cpu_seconds": round(s.cpu_seconds, 1), "peak_mb": round(s.megabytes)}
        for name, s in steps.items()
    }


def main(wheat: Path, scratch: Path, chosen: list[str]) -> None:
    photos, rows = find_labelled(wheat), []
    sites = by_site(wheat) | {"all": photos}
    for site, model in product(chosen, MODELS) if chosen else [*product(SITES, MODELS), ("all", "wheat")]:
        rows.append({"site": site, "model": model} | at_site(sites[site], model, scratch / f"{model}-{site}"))
        print(rows[-1], flush=True)
        if not chosen:
            write_rows(RESULTS / "calibration.csv", rows)
    if not chosen:
        print(timings := many_plots(photos, scratch / "plots"))
        write_json(RESULTS / "calibration.json", {"plots": PLOTS} | timings)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
