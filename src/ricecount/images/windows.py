"""Overlapping windows that cover an image."""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from ricecount.detections import MIN_VISIBLE, Array, Detections

GRID = 32  # the coarsest stride of any network
SIDE_STEP = 128  # each window shape costs a runtime time and memory, so small pictures share a few
SMALL_TILE = 256  # up to this side, so much padding would change the count
BLANK = 114  # the grey that stands for "no picture here", in training and in counting


@dataclass(frozen=True)
class Window:
    x: int
    y: int
    width: int
    height: int
    # The part that this window answers for, x1, y1, x2, y2. The cores of a cover partition the plane.
    core: tuple[float, float, float, float] = (-math.inf, -math.inf, math.inf, math.inf)

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.x + self.width, self.y + self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def labels_of(self, labels: Detections) -> Detections:
        """As they would be drawn on this window alone."""
        return labels.shifted(-self.x, -self.y).clipped(self.width, self.height, MIN_VISIBLE)


def round_up(length: float, step: int = GRID) -> int:
    return math.ceil(length / step) * step


def cover(width: int, height: int, longest: int, overlap: float) -> list[Window]:
    """The fewest, smallest equal windows with sides up to `longest` that overlap by `overlap` or more.

    Windows start on the networks' grid, so away from its edges each sees what the whole image would have shown.
    The last ones may pass the image's edge, by less than one cell of that grid. A side that one window spans is
    rounded up to `SIDE_STEP`, unless it is a small tile's.
    """
    overlap = round_up(overlap)
    longest = max(round_up(longest), 2 * overlap)
    window_width, columns = _spans(round_up(width), longest, overlap)
    window_height, rows = _spans(round_up(height), longest, overlap)
    return [
        Window(x, y, window_width, window_height, (left, top, right, bottom))
        for (y, top, bottom), (x, left, right) in product(rows, columns)
    ]


def _spans(length: int, longest: int, overlap: int) -> tuple[int, list[tuple[int, float, float]]]:
    """Along one axis: the windows' size, and each one's start and core."""
    if length <= longest:
        size = length if length <= SMALL_TILE else min(round_up(length, SIDE_STEP), longest)
        return size, [(0, -math.inf, math.inf)]
    count = math.ceil((length - overlap) / (longest - overlap))
    size = round_up((length + (count - 1) * overlap) / count)
    starts = [i * ((length - size) // GRID) // (count - 1) * GRID for i in range(count)]
    seams = [-math.inf, *((before + size + after) / 2 for before, after in pairwise(starts)), math.inf]
    return size, list(zip(starts, seams, seams[1:], strict=False))


def cut(pixels: Array, window: Window, out: Array | None = None) -> Array:
    """A window's pixels, blank where it passes the image's edge."""
    if out is None:
        out = np.empty((window.height, window.width, 3), np.uint8)
    part = pixels[window.slices]
    rows, columns = part.shape[:2]
    out[:rows, :columns] = part
    out[rows:] = BLANK
    out[:rows, columns:] = BLANK
    return out
