"""A real picture with its panicles, which tiles are cut from."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ricecount.detections import Array, Detections
from ricecount.images.photo import Photo

LONGEST_KEPT = 130  # pixels: a scene with longer panicles is reduced, as no tile needs its detail
CIRCLE = np.column_stack([wave(np.linspace(0, 2 * np.pi, 16, endpoint=False)) for wave in (np.cos, np.sin)])


@dataclass(frozen=True)
class Scene:
    name: str
    pixels: Array
    outlines: list[Array]  # [points, 2] around each panicle, so that its box can be measured anew after a turn
    length: float  # of its typical panicle
    is_outlined: bool = False  # otherwise the outlines only fill their boxes, which allows just quarter turns

    @classmethod
    def boxed(cls, name: str, pixels: Array, labels: Detections, length: float | None = None) -> Scene:
        return cls(name, pixels, ellipses(labels), length or float(np.median(labels.sizes.max(axis=1))))

    @property
    def labels(self) -> Detections:
        return boxes_of(self.outlines)

    def reduced(self) -> Scene:
        zoom = min(LONGEST_KEPT / self.length, 1)
        outlines = [outline * zoom for outline in self.outlines]
        return replace(self, pixels=Photo.open(self.pixels).pixels(zoom), outlines=outlines, length=self.length * zoom)


def ellipses(labels: Detections) -> list[Array]:
    return [centre + CIRCLE * size / 2 for centre, size in zip(labels.centres, labels.sizes, strict=True)]


def boxes_of(outlines: list[Array]) -> Detections:
    return Detections.certain([[*outline.min(axis=0), *outline.max(axis=0)] for outline in outlines])


def outline_of(mask: Array) -> Array:
    return cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))[:, 0] + 0.5
