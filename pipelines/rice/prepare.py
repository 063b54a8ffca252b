"""Writes a run's tiles, from which the production pipeline's own train and export stages go on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from backgrounds import dappled, without_crop
from marks import read_views
from outlines import read_cutouts, read_scenes
from pasting import pasted
from scenes import Scene
from sources import HERE, PARTS, SETTINGS, with_authors_boxes, without_panicles
from tiles import NO_PANICLES, WORKING_LENGTH, Tile, at_wrong_scale, cut_from, simulated

from ricecount.bundle import Geometry
from ricecount.cores import map_in_threads
from ricecount.digest import digest_of
from ricecount.images.photo import Photo
from ricecount.labels.folder import copy_labelled, find_labelled, write_labelled
from ricecount.pipeline.files import write_json
from ricecount.pipeline.prepared import Summary
from ricecount.workspace import Workspace

Maker = Callable[[np.random.Generator], Tile]

# Seen from above, the box around a panicle is from half to twice this many millimetres long.
GEOMETRY = Geometry(scale=1, typical_length=WORKING_LENGTH, long_length=128, typical_mm=90, tolerance=1.1)
CREDIT = (HERE / "CREDIT.txt").read_text(encoding="utf-8").strip()
SIMULATED = HERE / "prepared" / "simulated"
NEGATIVES = {
    "weeds": "rice-no-panicles/weeds",
    "seedlings": "rice-no-panicles/seedlings",
    "jointing": "rice-stages/1-jointing",
}


def simulate_tiles() -> None:
    _write(SIMULATED, "simulated", simulated, SETTINGS["simulated_tiles"])


def prepare(name: str, run: Workspace) -> None:
    amounts, parts = dict(SETTINGS["tiles"][name]), PARTS if name == "all" else ("train",)
    scenes = {kind: without_panicles(source, parts) for kind, source in NEGATIVES.items()}
    scenes["wheat"] = with_authors_boxes("wheat")
    makers: dict[str, Maker] = {
        "no_crop": lambda rng: (without_crop(rng), NO_PANICLES),
        "dappled": lambda rng: (dappled(rng), NO_PANICLES),
    }
    if name == "teacher":
        rice, tuning = ([view.scene() for view in read_views(part)] for part in ("train", "tune"))
        rice += with_authors_boxes("rice-heading", parts)
    else:
        rice, tuning = read_scenes(parts), read_scenes(("tune",))
        sparse = [scene for scene in rice if "heading/" in scene.name and "stages" not in scene.name]
        canopies = [sparse, scenes["jointing"], scenes["weeds"]]
        makers["pasted"] = partial(pasted, read_cutouts(parts), canopies)
    for scene in rice:
        scenes.setdefault(scene.name.split("/")[0].removeprefix("rice-"), []).append(scene)
    makers |= {kind: partial(_from_any, cut_from, some) for kind, some in scenes.items()}
    detailed = [scene for scene in rice if scene.length > 30] + scenes["wheat"][:20]
    makers["wrong_scale"] = partial(_from_any, at_wrong_scale, detailed)

    for tile in find_labelled(SIMULATED)[: amounts.pop("simulated")]:
        copy_labelled(run.prepared / "train", tile.image.stem, tile)
    for source, amount in amounts.items():
        _write(run.prepared / "train", source, makers[source], amount)
    for number, scene in enumerate(tuning + without_panicles(NEGATIVES["weeds"], ("tune",))):
        scale = WORKING_LENGTH / scene.length  # the curves in MLflow are measured at scale 1
        pixels, boxes = Photo.open(scene.pixels).pixels(scale), scene.labels.scaled(scale, scale)
        write_labelled(run.prepared / "val", f"{number:03}", pixels, boxes)

    labels = b"".join(tile.labels.read_bytes() for tile in find_labelled(run.prepared / "train"))
    write_json(run.summary, Summary(geometry=GEOMETRY, data_hash=digest_of(labels), credit=CREDIT).model_dump())


def _from_any(cut: Callable[[Scene, np.random.Generator], Tile], scenes: list[Scene], rng: np.random.Generator) -> Tile:
    return cut(scenes[rng.integers(len(scenes))], rng)


def _write(folder: Path, source: str, make: Maker, amount: int) -> None:
    def write(number: int) -> None:
        write_labelled(folder, f"{source}-{number:04}", *make(np.random.default_rng([number, *source.encode()])))

    list(map_in_threads(write, range(amount)))
