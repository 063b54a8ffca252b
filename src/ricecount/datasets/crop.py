"""Brings panicles to a working size, and cuts photos into training tiles."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from ricecount.bundle import Geometry
from ricecount.detections import Array, Detections
from ricecount.errors import LabelError
from ricecount.images.windows import GRID, Window
from ricecount.settings import Settings


class Cropping(Settings):
    working_length: PositiveFloat = Field(56, description="The longer side of a typical box after scaling, in pixels")
    size: int = Field(640, ge=2 * GRID)
    overlap: int = Field(96, ge=0)

    @property
    def longest_whole(self) -> int:
        """A side up to this is not cut: its two tiles would be nearly the same, and would double the training."""
        return self.size * 5 // 4

    @model_validator(mode="after")
    def _tiles_advance(self) -> Cropping:
        if self.overlap > self.size / 2:
            raise ValueError(f"overlap {self.overlap} is more than half of size {self.size}")
        return self


def choose_geometry(labels: Sequence[Detections], working_length: float) -> Geometry:
    """The scale moves in steps of √2, so photos that are near the working size keep their own pixels."""
    lengths = Detections.join(labels).sizes.max(axis=1)
    if not len(lengths):
        raise LabelError("the training photos hold no panicles")
    typical, long = np.percentile(lengths, [50, 90]).tolist()
    scale = round(min(max(2 ** (round(2 * math.log2(working_length / typical)) / 2), 1 / 32), 4), 4)
    return Geometry(scale=scale, typical_length=round(typical * scale, 1), long_length=round(long * scale, 1))


def tiles(pixels: Array, labels: Detections, cropping: Cropping) -> Iterator[tuple[Window, Array, Detections]]:
    """Evenly spaced tiles that cover the picture, each with its boxes clipped."""

    def spans(length: int) -> list[tuple[int, int]]:
        if length <= cropping.longest_whole:
            return [(0, length)]
        room = length - cropping.size
        starts = np.linspace(0, room, math.ceil(room / (cropping.size - cropping.overlap)) + 1).astype(int)
        return [(start, cropping.size) for start in starts.tolist()]

    for (y, height), (x, width) in product(*map(spans, pixels.shape[:2])):
        window = Window(x, y, width, height)
        yield window, pixels[window.slices], window.labels_of(labels)
