"""The model-labelled marks in marks/: for each panicle of a view, a line along it, or in test.jsonl its middle."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scenes import Scene, boxes_of, outline_of
from scipy.ndimage import distance_transform_edt, find_objects
from sources import FOLDER, HERE, length_in, name_of, part_of

from ricecount.detections import Array
from ricecount.images.photo import Photo
from ricecount.images.windows import Window

PANICLE, MISSING = 255, 128  # in the masks
MASK_REACH = 40  # pixels: a mask's pixel belongs to the nearest line within this
PANICLE_WIDTH = 4  # pixels, in the views that have no mask
FINENESS = 4  # those are so small that their lines are drawn enlarged


def read_mask(photo: Path) -> Array | None:
    mask = photo.parent.with_name("masks") / f"{photo.stem}.png"
    return np.asarray(Image.open(mask).convert("L")) if mask.exists() else None


@dataclass(frozen=True)
class View:
    photo: Path
    region: Window
    marks: list[Array]  # [points, 2] each, from the region's corner

    @property
    def name(self) -> str:
        return f"{name_of(self.photo)} {self.region.x},{self.region.y}"

    def pixels(self) -> Array:
        return Photo.open(self.photo).pixels()[self.region.slices]

    def scene(self) -> Scene:
        owners = self.owners()
        outlines = [
            (outline_of(owners[place] == number) + np.array([place[1].start, place[0].start]))
            * (self.region.height / len(owners))
            for number, place in enumerate(find_objects(owners), 1)
            if place
        ]
        # A few early panicles are shorter than the scale that their view is counted at.
        length = np.median(boxes_of(outlines).sizes.max(axis=1)) if len(outlines) > 20 else length_in(self.photo)
        return Scene(self.name, self.pixels(), outlines, float(length), is_outlined=True)

    def owners(self) -> Array:
        """Which panicle, from 1, each place belongs to. It may be finer than the pixels."""
        mask = read_mask(self.photo)
        if mask is None:
            return self._lines(FINENESS, PANICLE_WIDTH)
        lines = self._lines(1, 3)
        distance, (rows, columns) = distance_transform_edt(lines == 0, return_indices=True)
        belongs = (lines > 0) | ((mask[self.region.slices] == PANICLE) & (distance < MASK_REACH))
        return np.where(belongs, lines[rows, columns], 0)

    def _lines(self, fineness: int, width: int) -> Array:
        owners = np.zeros((self.region.height * fineness, self.region.width * fineness), np.uint16)
        for number, line in enumerate(self.marks, 1):
            cv2.polylines(owners, [(line * fineness).round().astype(np.int32)], False, (number,), width * fineness)
        return owners


def read_views(part: str) -> list[View]:
    rows = map(json.loads, (HERE / "marks" / f"{part}.jsonl").read_text().splitlines())
    views = [
        View(FOLDER / row["photo"], Window(*row["region"]), [np.reshape(mark, (-1, 2)) for mark in row["marks"]])
        for row in rows
    ]
    assert all(part_of(view.photo) == part for view in views)
    return views
