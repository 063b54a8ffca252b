"""The work on one photo: a look at some scales, then every window at one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ricecount.bundle import Thresholds
from ricecount.counting.engine import Engine
from ricecount.counting.merge import merge
from ricecount.counting.scale import SMALLEST_SIDE, Look, choose_scale, expected_scale, steps_between
from ricecount.detections import Array, Detections
from ricecount.images.appearance import Appearance
from ricecount.images.photo import MAX_PIXELS, Photo, Picture
from ricecount.images.pyramid import Pyramid
from ricecount.images.windows import Window

Watch = Callable[[str, Any], None]  # told of each finished stage, with what it made; None until the last time

PATCHES_ACROSS = 2


def unwatched(stage: str, product: Any) -> None:
    pass


@dataclass(frozen=True)
class _Pass:
    pixels: Any
    found: Detections


class PhotoSurvey:
    def __init__(self, engine: Engine, photo: Photo, watch: Watch = unwatched, most_pixels: int = MAX_PIXELS) -> None:
        self.engine, self.photo, self.watch, self.most_pixels = engine, photo, watch, most_pixels
        self._pyramid = Pyramid(photo)
        self._passes: dict[tuple[float, Thresholds], _Pass] = {}

    def find_scale(self, gsd_mm: float | None = None) -> tuple[float, str | None]:
        photo, geometry = self.photo, self.engine.geometry
        largest = (self.most_pixels / (photo.width * photo.height)) ** 0.5
        steps = steps_between(geometry, SMALLEST_SIDE / min(photo.width, photo.height), largest)
        first = expected = expected_scale(geometry, gsd_mm)
        if expected == geometry.scale and not self._fits(expected):
            # A large photo mostly has large panicles, and is far cheaper to decode reduced.
            first = max(filter(self._fits, steps), default=steps[0])
            self._pyramid.at(2 * first)  # one decoding serves the steps on both sides
        return choose_scale(geometry, self._look, steps, expected, first)

    def detect(self, scale: float, thresholds: Thresholds) -> Detections:
        """In the photo's own pixels."""
        done = self._pass(scale, thresholds)
        self.watch("decode", done.pixels)
        self.watch("merge", done.found)
        return as_displayed(done.found, self.photo, scale)

    def appearance(self, scale: float, thresholds: Thresholds) -> Appearance:
        return Appearance.of(self._pass(scale, thresholds).pixels)

    def _fits(self, scale: float) -> bool:
        return max(self.photo.width, self.photo.height) * scale <= self.engine.window

    def _look(self, scale: float) -> Look:
        width, height = self.photo.size_at(scale)
        if scale == self.engine.geometry.scale and self._fits(scale):  # this look is often the count too
            self._pyramid.at(scale)
            thresholds = self.engine.thresholds
            return Look.at(self._pass(scale, thresholds).found, width * height, thresholds.score)

        def patch(window: Window) -> Array:
            pixels = self._pyramid.patch(window, scale)
            self.watch("decode", None)
            return pixels

        look = self.engine.look_at_patches(patch, width, height, PATCHES_ACROSS)
        self.watch("infer", None)
        return look

    def _pass(self, scale: float, thresholds: Thresholds) -> _Pass:
        if (scale, thresholds) not in self._passes:
            windows = self.engine.windows(*self.photo.size_at(scale))
            pixels = self.engine.runtime.load(self._pyramid.ready_for(scale), scale)
            self.watch("decode", None)
            found = self.engine.runtime.detect(pixels, windows, thresholds)
            self.watch("infer", None)
            self._passes[scale, thresholds] = _Pass(pixels, merge(windows, found, thresholds))
            self.watch("merge", None)
        return self._passes[scale, thresholds]


def as_displayed(found: Detections, picture: Picture, scale: float) -> Detections:
    width, height = picture.size_at(scale)
    return found.scaled(picture.width / width, picture.height / height).clipped(picture.width, picture.height)
