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
from ricecount.datasets.augment import Augmentation, recolour
from ricecount.digest import digest_of
from ricecount.labels.folder import copy_labelled, find_labelled, write_labelled
from ricecount.pipeline.files import write_json
from ricecount.pipeline.prepared import Summary
from ricecount.workspace import Workspace

Maker = Callable[[np.random.Generator], Tile]

# Seen from above, the box around a panicle is from half to twice this many millimetres long.
GEOMETRY = Geometry(scale=1, typical_length=WORKING_LENGTH, long_length=128, typical_mm=90, tolerance=1.03)
CREDIT = (HERE / "CREDIT.txt").read_text(encoding="utf-8").strip()
SIMULATED = HERE / "prepared" / "simulated"
KINDS = {
    "rice-boxes": "boxes",
    "rice-heading": "heading",
    "rice-masks": "masks",
    "rice-stages": "stages",
    "rice-unlabelled/heading": "close",
    "rice-unlabelled": "ripe",
}
VALIDATION_TILES = 40
POOR_CAMERA = Augmentation(copies=0, blur=1.1, exposure=1.8, saturation=0.4, jpeg=0.6)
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
    scenes["wheat"] = with_authors_boxes("wheat", most=SETTINGS["wheat_photos"])
    makers: dict[str, Maker] = {
        "no_crop": lambda rng: (without_crop(rng), NO_PANICLES),
        "dappled": lambda rng: (dappled(rng), NO_PANICLES),
    }
    if name == "teacher":
        rice, tuning = ([view.scene() for view in read_views(part)] for part in ("train", "tune"))
        rice += with_authors_boxes("rice-heading", parts)
    else:
        rice, tuning = read_scenes(parts), read_scenes(("tune",))
    for scene in rice:
        scenes.setdefault(next(kind for start, kind in KINDS.items() if scene.name.startswith(start)), []).append(scene)
    if "pasted" in amounts:
        canopies = [scenes[kind] for kind in ("heading", "close", "jointing", "weeds")]
        makers["pasted"] = partial(pasted, read_cutouts(parts), canopies)
    makers |= {kind: partial(_from_any, cut_from, some) for kind, some in scenes.items()}
    detailed = [scene for scene in rice if scene.length > 30] + scenes["wheat"][:20]
    makers["wrong_scale"] = partial(_from_any, at_wrong_scale, detailed)

    for tile in find_labelled(SIMULATED)[: amounts.pop("simulated")]:
        copy_labelled(run.prepared / "train", tile.image.stem, tile)
    for source, amount in amounts.items():
        _write(run.prepared / "train", source, makers[source], amount)
    _write_validation(run.prepared / "val", tuning, scenes["wheat"])

    labels = b"".join(tile.labels.read_bytes() for tile in find_labelled(run.prepared / "train"))
    write_json(run.summary, Summary(geometry=GEOMETRY, data_hash=digest_of(labels), credit=CREDIT).model_dump())


def _write_validation(folder: Path, rice: list[Scene], wheat: list[Scene]) -> None:
    """Mostly exact labels and people's, as the marks are too unsure to set a threshold by.

    The pictures are spoiled a little: a model is less sure of a field that it has never seen than of its own.
    """

    def spoiled(make: Maker, rng: np.random.Generator) -> Tile:
        pixels, labels = make(rng)
        return recolour(pixels, POOR_CAMERA, POOR_CAMERA.live, rng), labels

    makers: dict[str, Maker] = {"tune-simulated": simulated}
    for kind, scenes in {
        "rice": rice,
        "wheat": wheat,
        "weeds": without_panicles(NEGATIVES["weeds"], ("tune",)),
    }.items():
        makers[f"tune-{kind}"] = partial(_from_any, cut_from, scenes)
    for source, make in makers.items():
        _write(
            folder,
            source,
            partial(spoiled, make),
            VALIDATION_TILES // (2 if source in ("tune-rice", "tune-weeds") else 1),
        )


def _from_any(cut: Callable[[Scene, np.random.Generator], Tile], scenes: list[Scene], rng: np.random.Generator) -> Tile:
    return cut(scenes[rng.integers(len(scenes))], rng)


def _write(folder: Path, source: str, make: Maker, amount: int) -> None:
    def write(number: int) -> None:
        write_labelled(folder, f"{source}-{number:04}", *make(np.random.default_rng([number, *source.encode()])))

    list(map_in_threads(write, range(amount)))
