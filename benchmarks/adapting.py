"""How far 20 labelled tiles adapt a model to a new site: `python -m benchmarks.adapting WHEAT_FOLDER SCRATCH`.

The starting model has seen none of the sites. Tiles come from one half of a site's photos, and the other half only
reports. People's published boxes stand in for the corrections, and points near their centres for the clicks.
A second run goes on where the first stopped.
"""

import json
import shutil
import sys
from itertools import product
from pathlib import Path

import numpy as np

import ricecount
from benchmarks.workspaces import MODEL, new_workspace, timed_repro, train
from ricecount.counting.counter import Counter
from ricecount.counting.options import Options
from ricecount.datasets.importing import Choices, import_source
from ricecount.evaluation.measures import Outcome, measure
from ricecount.evaluation.run import count_labelled
from ricecount.labels.folder import LabelledPhoto, copy_labelled, find_labelled
from ricecount.pipeline.files import read_rows, write_json, write_rows
from ricecount.trial.suggestions import write_suggestions

RESULTS = Path(__file__).parent / "results"
SITES = ("ETHZ_1", "Arvalis_3", "Rres_1")  # the three largest
TILES, SEEDS, START = 20, 3, {"steps": 700, "spread": 0.22}
AIM = 0.15  # of a box's side: how far a click lands from its centre, as a standard deviation


def by_site(wheat: Path) -> dict[str, list[LabelledPhoto]]:
    sites, photos = {row["image"]: row["site"] for row in read_rows(wheat / "sites.csv")}, find_labelled(wheat)
    return {site: [p for p in photos if sites[p.image.name] == site] for site in sorted(set(sites.values()) - {""})}


def halves(photos: list[LabelledPhoto]) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    shuffled = [photos[index] for index in np.random.default_rng(0).permutation(len(photos))]
    return shuffled[::2], shuffled[1::2]


def starting_model(folder: Path, sites: dict[str, list[LabelledPhoto]]) -> Path:
    if not folder.exists():
        new_workspace(folder, start=None, train=START)
        for photo in (photo for site, photos in sites.items() if site not in SITES for photo in photos):
            copy_labelled(folder / "data", photo.image.stem, photo)
        train(folder, last="export")
    return folder / "models/exported" / MODEL


def label_tiles(folder: Path, start: Counter, photos: list[LabelledPhoto], labels: str, seed: int) -> None:
    """As a user would: `suggest`, correct, `import`. These photos are so small that a tile is a whole one."""
    out, rng = folder / "to-label", np.random.default_rng(seed)
    write_suggestions(out, start, [photo.image for photo in photos], TILES, "yolo", "1", seed)
    by_stem = {f"{photo.image.stem}_x0_y0": photo for photo in photos}
    for tile in sorted(out.glob("*.jpg")):
        photo = by_stem[tile.stem]
        shutil.copyfile(photo.labels, tile.with_suffix(".txt"))
        if labels == "points":
            tile.with_suffix(".txt").unlink()
            picture, boxes = photo.open()
            clicks = boxes.centres + boxes.sizes * rng.normal(0, AIM, boxes.sizes.shape).clip(-0.5, 0.5)
            shapes = [{"label": "panicle", "points": [click], "shape_type": "point"} for click in clicks.tolist()]
            size = {"imageWidth": picture.width, "imageHeight": picture.height}
            write_json(tile.with_suffix(".json"), {"imagePath": tile.name, "shapes": shapes} | size)
    assert import_source(out, folder / "data", Choices(confirmed=True, sizer=lambda: start)).photos == TILES


def figures(counter: Counter, photos: list[LabelledPhoto]) -> dict:
    def outcome(labelled: LabelledPhoto) -> Outcome:
        (photo, truth), found = labelled.open(), count_labelled(counter, labelled, Options()).detections
        return Outcome(labelled.name, photo.width, photo.height, truth, found, found)

    measures = measure(list(map(outcome, photos)))
    return {name: round(measures[name], 3) for name in ("photos", "rmse", "r2", "bias", "point_f1")}


def main(wheat: Path, scratch: Path) -> None:
    sites = by_site(wheat)
    counter = ricecount.load(start := starting_model(scratch / "start", sites), "cpu")

    def adapt(seed: int | None, labels: str, site: str) -> dict:
        (pool, test), folder, model = halves(sites[site]), scratch / f"{site}-{labels}-{seed}", counter
        if not (row := folder / "row.json").exists():
            shutil.rmtree(folder, ignore_errors=True)
            if seed is not None:
                label_tiles(new_workspace(folder, start=str(start)), counter, pool, labels, seed)
                if (seed, labels, site) == (0, "boxes", SITES[0]):
                    write_json(RESULTS / "adapting.json", timed_repro(folder))
                else:
                    train(folder)
                model = ricecount.load(folder / "models/champion", "cpu")
            is_retrained = seed is not None and len(model.trained_on) > len(counter.trained_on)
            champion = "new" if is_retrained else "start" if model.model == counter.model else "start, tuned"
            write_json(row, {"site": site, "labels": labels, "seed": seed, "champion": champion} | figures(model, test))
        return json.loads(row.read_bytes())

    rows = []
    for task in [*product([None], ["none"], SITES), *product(range(SEEDS), ("boxes", "points"), SITES)]:
        rows.append(adapt(*task))
        write_rows(RESULTS / "adapting.csv", sorted(rows, key=lambda row: SITES.index(row["site"])))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
