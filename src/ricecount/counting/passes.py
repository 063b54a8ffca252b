"""One pass of the network over every window of a picture: a photo's at once, a mosaic's a strip at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from ricecount.bundle import Thresholds
from ricecount.cores import Spread, photos_in_flight
from ricecount.counting.detector import Detector
from ricecount.counting.merge import merge
from ricecount.detections import Array, Detections
from ricecount.images.gaps import outline_gaps
from ricecount.images.windows import Window

if TYPE_CHECKING:
    from ricecount.images.mosaic import Mosaic

WINDOWS_A_STRIP = 4
PIXELS_IN_FLIGHT = 160_000_000

Size = tuple[int, int]


@dataclass(frozen=True)
class Pass:
    size: Size  # of the picture as it is displayed
    scaled_size: Size
    windows: list[Window]
    found: list[Detections]  # in each window's own pixels
    gaps: list[str]  # as in a `Count`

    def merged(self, thresholds: Thresholds) -> Detections:
        """In the pixels of the scaled picture."""
        return merge(self.windows, self.found, thresholds)

    def as_displayed(self, found: Detections) -> Detections:
        return found.scaled(*np.divide(self.size, self.scaled_size)).clipped(*self.size)

    def without_gaps(self, missing: Array | None, origin: Size = (0, 0)) -> Pass:
        """`missing` is a mask of the scaled picture, from `origin` on."""
        if missing is None or not missing.any():
            return self
        found, gaps = [], []
        pixel = self.size[0] / self.scaled_size[0], self.size[1] / self.scaled_size[1]
        for window, boxes in zip(self.windows, self.found, strict=True):
            own = missing[_moved(window, origin).slices]
            if own.any():
                # A box that is mostly on a gap belongs to nothing in the picture.
                spans = boxes.boxes.clip(0).astype(int).tolist()
                seen = [(part := own[y1:y2, x1:x2]).sum() <= part.size / 2 for x1, y1, x2, y2 in spans]
                boxes = boxes[np.array(seen, bool)]
                # Only within the window's core, so that no place is listed twice.
                core = np.subtract(window.core, (window.x, window.y) * 2).clip(0, own.shape[::-1] * 2)
                left, top, right, bottom = core.astype(int).tolist()
                gaps += outline_gaps(own[top:bottom, left:right], (window.x + left, window.y + top), pixel)
            found.append(boxes)
        return replace(self, found=found, gaps=gaps)


def pass_over_mosaic(detector: Detector, mosaic: Mosaic, scale: float, thresholds: Thresholds, spread: Spread) -> Pass:
    windows = detector.windows(*mosaic.size_at(scale))
    # A file that is stored in whole rows is read in whole rows, or each would be decoded many times.
    length = max(WINDOWS_A_STRIP, 2 * round(mosaic.block_width * scale / windows[0].width))
    rows = [list(row) for _, row in groupby(windows, lambda window: window.y)]
    strips = [row[start : start + length] for row in rows for start in range(0, len(row), length)]
    if len(windows) <= 2 * WINDOWS_A_STRIP:  # so small a mosaic is read whole
        strips = [windows]
    pixels = len(strips[0]) * windows[0].width * windows[0].height
    at_once = min(max(PIXELS_IN_FLIGHT // pixels, 1), photos_in_flight())
    done: list[Pass] = list(spread(partial(_pass_over_strip, detector, mosaic, scale, thresholds), strips, at_once))
    found, gaps = [boxes for strip in done for boxes in strip.found], [gap for strip in done for gap in strip.gaps]
    return replace(done[0], windows=windows, found=found, gaps=gaps)


def _pass_over_strip(
    detector: Detector, mosaic: Mosaic, scale: float, thresholds: Thresholds, strip: Sequence[Window]
) -> Pass:
    origin, (*_, right, bottom) = (strip[0].x, strip[0].y), strip[-1].box
    pixels, missing = mosaic.read(Window(*origin, right - origin[0], bottom - origin[1]), scale)
    local = [_moved(window, origin) for window in strip]
    shown = [window for window in local if not missing[window.slices].all()]
    detected = dict(zip(shown, detector.detect_in(pixels, shown, thresholds), strict=True))
    found = [detected.get(window, Detections.certain([])) for window in local]
    done = Pass((mosaic.width, mosaic.height), mosaic.size_at(scale), list(strip), found, [])
    return done.without_gaps(missing, origin)


def _moved(window: Window, origin: Size) -> Window:
    return Window(window.x - origin[0], window.y - origin[1], window.width, window.height)
