"""Writes prepared/, from which the production pipeline's own train and export stages go on."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from marks import View, part_of, read_views
from tiles import Tile, dappled, simulated, turned, without_crop

from ricecount.bundle import Geometry
from ricecount.cores import map_in_threads
from ricecount.datasets.simulate import boxes_around
from ricecount.detections import Array, Detections
from ricecount.digest import digest_of
from ricecount.images.photo import Photo
from ricecount.labels.folder import find_labelled, write_labelled
from ricecount.pipeline.files import write_json
from ricecount.pipeline.prepared import Summary
from ricecount.workspace import Workspace

Maker = Callable[[np.random.Generator], Tile]

# The network does best on the longer half of its tiles' panicles. Seen from above, the box around a panicle is from
# half to twice this many millimetres long.
GEOMETRY = Geometry(scale=1, typical_length=56, long_length=96, typical_mm=90)
JOINTING_LENGTH = 18  # pixels: what panicles will measure in those views


def prepare(workspace: Workspace, sources: Path, amounts: dict[str, int]) -> None:
    views, wheat = read_views(sources, "train"), find_labelled(sources / "wheat")
    jointing = sorted((sources / "rice-stages" / "1-jointing").glob("*.jpg"))
    leaves = [Photo.open(photo).pixels() for photo in jointing if part_of(photo) == "train"]

    def from_wheat(rng: np.random.Generator) -> Tile:
        photo, labels = wheat[rng.integers(len(wheat))].open()
        return photo.pixels(0.75), labels.scaled(0.75, 0.75)

    makers: dict[str, Maker] = {
        "simulated": simulated,
        "stages": _turning([_measured(view) for view in views if "rice-stages" in view.photo.parts]),
        "masks": _turning([_measured(view) for view in views if "rice-masks" in view.photo.parts]),
        "jointing": _turning([(pixels, np.zeros((1, 1), np.uint16), JOINTING_LENGTH) for pixels in leaves]),
        "wheat": from_wheat,
        "no_crop": without_crop,
        "dappled": dappled,
    }

    def write(task: tuple[str, int]) -> None:
        source, number = task
        pixels, labels = makers[source](np.random.default_rng([number, *source.encode()]))
        write_labelled(workspace.prepared / "train", f"{source}-{number:04}", pixels, labels)

    list(map_in_threads(write, [(source, n) for source, amount in amounts.items() for n in range(amount)]))
    labels = (tile.labels.read_bytes() for tile in find_labelled(workspace.prepared / "train"))
    summary = Summary(
        geometry=GEOMETRY,
        data_hash=digest_of(b"".join(labels)),
        credit=Path("CREDIT.txt").read_text(encoding="utf-8").strip(),
    )
    write_json(workspace.summary, summary.model_dump())

    for view in read_views(sources, "tune"):
        # The frames' views are few, so they also appear from other heights. That evens the two kinds of rice.
        for zoom in (0.7, 0.85, 1) if "rice-masks" in view.photo.parts else (1,):
            pixels, boxes = Photo.open(view.pixels()).pixels(zoom), _boxes(view, view.owners()).scaled(zoom, zoom)
            write_labelled(workspace.prepared / "val", f"{view.name}-{zoom}", pixels, boxes)
    for photo in jointing:
        if part_of(photo) == "tune":
            write_labelled(workspace.prepared / "val", photo.stem, Photo.open(photo).pixels(), Detections.certain([]))


def _boxes(view: View, owners: Array) -> Detections:
    return boxes_around(owners).scaled(*[view.region.width / len(owners)] * 2)


def _measured(view: View) -> tuple[Array, Array, float]:
    owners = view.owners()
    lengths = _boxes(view, owners).sizes.max(1)
    return view.pixels(), owners, float(np.median(lengths)) if len(lengths) else JOINTING_LENGTH


def _turning(views: list[Any]) -> Maker:
    def make(rng: np.random.Generator) -> Tile:
        pixels, owners, length = views[rng.integers(len(views))]
        return turned(pixels, owners, length, rng)

    return make
