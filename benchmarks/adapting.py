"""How far 20 labelled tiles adapt a model to a new site: `python -m benchmarks.adapting WHEAT_FOLDER SCRATCH`.

The published boxes stand in for a person's corrections. A second run reuses the starting model in SCRATCH.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

import ricecount
from benchmarks.processes import run
from ricecount.evaluation.measures import measure
from ricecount.evaluation.run import try_on
from ricecount.labels.folder import LabelledPhoto, copy_labelled, find_labelled
from ricecount.pipeline.files import read_rows, write_rows

RESULTS = Path(__file__).parent / "results"
SITE, TILES, START_STEPS = "ETHZ_1", 20, 3000


def make_workspace(folder: Path, photos: list[LabelledPhoto], **changes) -> None:
    """With the template's first model alone."""
    run("ricecount", "init", folder)
    for photo in photos:
        copy_labelled(folder / "data", photo.image.stem, photo)
    params = YAML().load(folder / "params.yaml")
    params["models"] = {"lite": dict(next(iter(params["models"].values()))) | changes}
    YAML().dump(params, folder / "params.yaml")


def starting_model(folder: Path, photos: list[LabelledPhoto]) -> Path:
    if not folder.exists():
        make_workspace(folder, photos, start=None, train={"steps": START_STEPS})
    if not (folder / "models/exported/lite/card.json").exists():
        run("dvc", "--cd", folder, "repro", "export")
    return folder / "models/exported/lite"


def suggested(start: Path, site: list[LabelledPhoto], out: Path) -> list[LabelledPhoto]:
    shutil.rmtree(out, ignore_errors=True)
    run("ricecount", "suggest", *(photo.image for photo in site), "--model", start, "--tiles", TILES, "--out", out)
    stems = {tile.stem.removesuffix("_x0_y0") for tile in out.glob("*.jpg")}
    chosen = [photo for photo in site if photo.image.stem in stems]
    assert len(chosen) == TILES, "each tile is a whole photo"
    return chosen


def main(wheat: Path, scratch: Path) -> None:
    sites = {row["image"]: row["site"] for row in read_rows(wheat / "sites.csv")}
    photos = find_labelled(wheat)
    start = starting_model(scratch / "start", [photo for photo in photos if sites[photo.image.name] not in (SITE, "")])
    site = [photo for photo in photos if sites[photo.image.name] == SITE]
    choices = {
        "suggest": suggested(start, site, scratch / "suggested"),
        "random": [site[index] for index in np.random.default_rng(0).permutation(len(site))[:TILES]],
    }
    rest = [photo for photo in site if not any(photo in chosen for chosen in choices.values())]

    def row(choice: str, model: Path, seconds: float | None) -> dict:
        figures = measure(try_on(ricecount.load(model, "cpu"), rest))
        shown = {name: round(figures[name], 3) for name in ("photos", "rmse", "r2", "bias", "mape", "map50")}
        print(choice, seconds, shown, flush=True)
        return {"tiles": choice, "seconds": seconds and round(seconds)} | shown

    rows = [row("none", start, None)]
    for choice, chosen in choices.items():
        shutil.rmtree(folder := scratch / choice, ignore_errors=True)
        make_workspace(folder, chosen, start=str(start))
        rows.append(row(choice, folder / "models/champion", run("dvc", "--cd", folder, "repro", "promote").seconds))
    write_rows(RESULTS / "adapting.csv", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
