"""The work on one picture, a photo or a mosaic: a look at some scales, then every window at one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from ricecount.bundle import Thresholds
from ricecount.cores import Spread, map_in_threads
from ricecount.counting.detector import Detector
from ricecount.counting.passes import Pass, pass_over_mosaic
from ricecount.counting.scale import SMALLEST_SIDE, Look, choose_scale, expected_scale, patchwork, steps_between
from ricecount.detections import Array, Detections
from ricecount.images.photo import MAX_MOSAIC_PIXELS, MAX_PIXELS, Photo, check_size
from ricecount.images.pyramid import Pyramid
from ricecount.images.windows import Window

if TYPE_CHECKING:
    from ricecount.images.mosaic import Mosaic

Watch = Callable[[str, Any], None]  # is told of each stage that ends, and at the count's end of what it made

LARGEST_FRAME = 110_000_000  # pixels: a larger picture is a field, of which a few patches say too little
PATCHES_OF_A_FRAME, PATCHES_OF_A_FIELD = 2, 4  # along each side
COARSEST_STEP_OF_A_FIELD = 1 / 16  # a look at a coarser one would read most of the file


def unwatched(stage: str, product: Any) -> None:
    pass


@dataclass(frozen=True)
class Found:
    detections: Detections  # in the pixels of the picture as it is displayed
    gaps: list[str]
    pixels: Array  # at the working scale: all of a photo, or patches of a mosaic


class Survey:
    def __init__(
        self,
        detector: Detector,
        picture: Photo | Mosaic,
        spread: Spread = map_in_threads,
        watch: Watch = unwatched,
        most_pixels: int | None = None,
    ) -> None:
        self.detector, self.picture, self.spread, self.watch = detector, picture, spread, watch
        self.most_pixels = most_pixels or (MAX_PIXELS if isinstance(picture, Photo) else MAX_MOSAIC_PIXELS)
        check_size(picture.width, picture.height, self.most_pixels)
        self._reader = Pyramid(picture) if isinstance(picture, Photo) else picture
        self._is_field = picture.width * picture.height > LARGEST_FRAME
        self._merged: dict[tuple[float, Thresholds], tuple[Pass, Detections, Array | None]] = {}

    def find_scale(self, gsd_mm: float | None = None) -> tuple[float, str | None]:
        picture, geometry = self.picture, self.detector.geometry
        smallest = max(SMALLEST_SIDE / min(picture.width, picture.height), self._is_field * COARSEST_STEP_OF_A_FIELD)
        steps = steps_between(geometry, smallest, (self.most_pixels / (picture.width * picture.height)) ** 0.5)
        first = expected = expected_scale(geometry, gsd_mm)
        if expected == geometry.scale and not self._fits(expected) and not self._is_field:
            # A large photo mostly has large panicles, and is far cheaper to decode reduced.
            first = max(filter(self._fits, steps), default=steps[0])
            self._decode_for(2 * first)  # one decoding serves the steps on both sides
        return choose_scale(geometry, self._look, steps, expected, first)

    def detect(self, scale: float, thresholds: Thresholds) -> Found:
        done, found, pixels = self._merge(scale, thresholds)
        if pixels is None:
            patch = partial(self._reader.patch, scale=scale)
            pixels = patchwork(patch, *done.scaled_size, PATCHES_OF_A_FIELD)[0]
        self.watch("decode", pixels)
        self.watch("merge", found)
        return Found(done.as_displayed(found), done.gaps, pixels)

    def pass_over(self, scale: float, thresholds: Thresholds) -> tuple[Pass, Array | None]:
        """With a photo's pixels at that scale."""
        picture, runtime, scaled_size = self.picture, self.detector.runtime, self.picture.size_at(scale)
        check_size(*scaled_size, self.most_pixels)
        if not isinstance(self._reader, Pyramid):
            return pass_over_mosaic(self.detector, self._reader, scale, thresholds, self.spread), None
        missing, windows = self._reader.missing(scale), self.detector.windows(*scaled_size)
        pixels = self._reader.at(scale).pixels(scale)
        self.watch("decode", None)
        found = runtime.detect(pixels, windows, thresholds)
        return Pass((picture.width, picture.height), scaled_size, windows, found, []).without_gaps(missing), pixels

    def _fits(self, scale: float) -> bool:
        return max(self.picture.width, self.picture.height) * scale <= self.detector.window

    def _decode_for(self, scale: float) -> None:
        if isinstance(self._reader, Pyramid):
            self._reader.at(scale)

    def _look(self, scale: float) -> Look:
        width, height = self.picture.size_at(scale)
        if scale == self.detector.geometry.scale and self._fits(scale):  # this look is often the count too
            self._decode_for(scale)
            thresholds = self.detector.thresholds
            return Look.at(self._merge(scale, thresholds)[1], width * height, thresholds.score)

        def patch(window: Window) -> Array:
            pixels = self._reader.patch(window, scale)
            self.watch("decode", None)
            return pixels

        across = PATCHES_OF_A_FIELD if self._is_field else PATCHES_OF_A_FRAME
        look = self.detector.look_at_patches(patch, width, height, across)
        self.watch("infer", None)
        return look

    def _merge(self, scale: float, thresholds: Thresholds) -> tuple[Pass, Detections, Array | None]:
        if (scale, thresholds) not in self._merged:
            done, pixels = self.pass_over(scale, thresholds)
            self.watch("infer", None)
            self._merged[scale, thresholds] = done, done.merged(thresholds), pixels
            self.watch("merge", None)
        return self._merged[scale, thresholds]
