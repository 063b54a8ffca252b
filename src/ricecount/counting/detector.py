"""A runtime with the sizes and thresholds of its model: from pixels to boxes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ricecount.bundle import Geometry, Thresholds
from ricecount.counting.scale import Look, patchwork
from ricecount.detections import Array, Detections
from ricecount.images.windows import Window, cover
from ricecount.runtimes.contract import Runtime

WINDOW = 1472  # the longest side of a window; it is the same on every machine, so that counts are too
LOWEST_SCORE = 0.001  # below this nearly every cell is a box


@dataclass(frozen=True)
class Detector:
    runtime: Runtime
    geometry: Geometry
    thresholds: Thresholds
    model: str
    window: int = WINDOW

    def thresholds_from(self, min_score: float | None) -> Thresholds:
        if min_score is None:
            return self.thresholds
        return self.thresholds.model_copy(update={"score": max(min_score, LOWEST_SCORE)})

    def windows(self, width: int, height: int) -> list[Window]:
        return cover(width, height, self.window, self.geometry.long_length)

    def detect_in(self, pixels: Array, windows: Sequence[Window], thresholds: Thresholds) -> list[Detections]:
        return self.runtime.detect(pixels, windows, thresholds) if windows else []

    def look_at_patches(self, patch: Callable[[Window], Array], width: int, height: int, across: int) -> Look:
        picture, filled = patchwork(patch, width, height, across)
        (found,) = self.detect_in(picture, [Window(0, 0, picture.shape[1], picture.shape[0])], self.thresholds)
        return Look.at(found, filled, self.thresholds.score)
