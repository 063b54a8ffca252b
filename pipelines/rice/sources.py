"""The real pictures, and the part that each is in. Only `train` teaches the held-out run."""

from functools import cache
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML
from scenes import Scene

from ricecount.detections import Detections
from ricecount.images.find import find_photos
from ricecount.images.photo import Photo
from ricecount.labels.folder import find_labelled

HERE = Path(__file__).parent
SETTINGS = YAML(typ="safe").load(HERE / "sources.yaml")
FOLDER = HERE / SETTINGS["folder"]
PARTS = ("train", "tune", "test")


def name_of(photo: Path) -> str:
    return photo.relative_to(FOLDER).as_posix()


def part_of(photo: Path) -> str:
    held_out = SETTINGS["held_out"]
    return next((part for part in held_out if any(map(photo.match, held_out[part]))), "train")


def photos(source: str, parts: tuple[str, ...] = PARTS) -> list[Path]:
    return [photo for photo in find_photos(FOLDER / source) if photo.parent.name != "masks" and part_of(photo) in parts]


@cache
def with_authors_boxes(source: str, parts: tuple[str, ...] = PARTS, most: int | None = None) -> list[Scene]:
    labelled = find_labelled(FOLDER / source)[:most]
    opened = [(photo.image, *photo.open()) for photo in labelled if part_of(photo.image) in parts]
    return [Scene.boxed(name_of(path), photo.pixels(), labels).reduced() for path, photo, labels in opened if labels]


def without_panicles(source: str, parts: tuple[str, ...]) -> list[Scene]:
    """Their length is what a panicle would measure there."""
    nothing = Detections.certain(np.empty((0, 4)))
    return [
        Scene.boxed(name_of(photo), Photo.open(photo).pixels(), nothing, length_in(photo))
        for photo in photos(source, parts)
    ]


def length_in(photo: Path) -> float:
    return next(length for pattern, length in SETTINGS["lengths"].items() if photo.match(pattern))
