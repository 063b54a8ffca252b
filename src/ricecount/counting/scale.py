"""`--scale auto`: the factor that brings panicles to the length that a model knows.

Factors are the model's own times a power of two. A step is so coarse that the plots of one flight seldom differ in
it, and a JPEG decoder takes such steps for free.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from ricecount.bundle import Geometry
from ricecount.detections import Array, Detections
from ricecount.errors import TooCoarseError
from ricecount.images.windows import BLANK, Window

LARGEST_STEP = 4.0
SHORTEST_PANICLE = 8  # pixels of the photo
SHORT, LONG = 0.8, 1.5  # times the typical length: panicles between these are left as they are
SHORT_AT_HOME, LONG_AT_HOME = 0.7, 1.8  # the same at the model's own scale, if they are clearer there
CONVINCING, WEAK, FAINT = 0.03, 0.008, 0.002  # of `Look.evidence`
HOME_ADVANTAGE = 1.2  # for the model's own scale
PATCH = 384

NOTHING_SEEN = "no panicles stand out at any scale: there are few or none, or the picture is too coarse to show them"


@dataclass(frozen=True)
class Look:
    """What the network made of a picture at one scale."""

    evidence: float  # the share of it under boxes, weighted by confidence: at a wrong scale both fall
    length: float  # of its typical box

    @classmethod
    def at(cls, found: Detections, pixels: float) -> "Look":
        if not len(found):
            return cls(0, 0)
        lengths, weights = found.sizes.max(axis=1), found.scores**3
        typical = np.quantile(lengths, 0.5, weights=weights, method="inverted_cdf")
        return cls(float((weights * lengths**2).sum() / pixels), float(typical))


def scale_for_ground(geometry: Geometry, gsd_mm: float) -> float | None:
    """None for a model that does not know how long its objects are on the ground."""
    if geometry.typical_mm is None:
        return None
    length = geometry.typical_mm / gsd_mm
    _check_length(length, f"at {gsd_mm:.3g} mm a pixel, ")
    steps = round(math.log2(geometry.typical_length / length / geometry.scale))
    return min(geometry.scale * 2.0**steps, LARGEST_STEP)


def steps_between(geometry: Geometry, smallest: float, largest: float) -> list[float]:
    """The model's own scale is always one of them."""
    steps = (geometry.scale * 2.0**power for power in range(-8, 9))
    return [step for step in steps if smallest <= step <= min(largest, LARGEST_STEP) or step == geometry.scale]


def scale_for_picture(
    geometry: Geometry, look_at: Callable[[float], Look], steps: list[float], first: float
) -> tuple[float, str | None]:
    """The scale, and a note if the picture gave no sign of one. It looks at as few steps as it can."""
    look, unenlarged = cache(look_at), max(geometry.scale, 1)

    def promise(scale: float) -> float:
        return look(scale).evidence * (HOME_ADVANTAGE if scale == geometry.scale else 1)

    def is_blur(step: float) -> bool:
        """Panicles grow with an enlargement. The false boxes that its blur makes are as long as before."""
        if step <= unenlarged:
            return False
        return look(step / 2).evidence >= FAINT and look(step / 2).length >= look(step).length

    def convincing(some: list[float]) -> float | None:
        return next((step for step in some if look(step).evidence >= CONVINCING and not is_blur(step)), None)

    likeliest = sorted(steps, key=lambda step: (step != first, abs(math.log(step / geometry.scale))))
    usual = [step for step in likeliest if step <= unenlarged]
    scale = convincing(usual) or max(usual, key=promise)
    if look(scale).evidence < WEAK:  # enlargements come last, as their blur makes false boxes
        scale = convincing(likeliest) or (scale if look(scale).evidence >= FAINT else geometry.scale)
    while 0 < look(scale).length < SHORT * geometry.typical_length and scale * 2 in steps:
        # Straight there, as each step on the way may decode the photo again.
        wanted = scale * SHORT * geometry.typical_length / look(scale).length
        larger = next((step for step in steps if step >= wanted), steps[-1])
        may_stay = scale == geometry.scale and look(scale).length > SHORT_AT_HOME * geometry.typical_length
        if may_stay and look(scale).evidence > max(HOME_ADVANTAGE * look(larger).evidence, CONVINCING):
            break
        scale = larger
    while look(scale).length > LONG * geometry.typical_length and scale / 2 in steps:
        # A network copes better with long panicles than with short, and knows the longest of its own photos.
        may_stay = scale == geometry.scale and look(scale).length < LONG_AT_HOME * geometry.typical_length
        half = look(scale / 2)
        if half.length < SHORT * geometry.typical_length or (may_stay and half.evidence < promise(scale)):
            break
        scale /= 2
    if scale > geometry.scale and look(scale).evidence >= CONVINCING:
        _check_length(look(scale).length / scale, "")
    return scale, NOTHING_SEEN if look(scale).evidence < FAINT else None


def patchwork(patch: Callable[[Window], Array], width: int, height: int, across: int) -> tuple[Array, int]:
    """Evenly spread patches side by side, in one picture of a fixed size; and how many pixels they fill."""
    picture = np.full((across * PATCH, across * PATCH, 3), BLANK, np.uint8)
    filled = 0
    for (row, y, rows), (column, x, columns) in product(_spread(height, across), _spread(width, across)):
        picture[Window(column * PATCH, row * PATCH, columns, rows).slices] = patch(Window(x, y, columns, rows))
        filled += rows * columns
    return picture, filled


def _spread(length: int, most: int) -> list[tuple[int, int, int]]:
    """Along one axis: each patch's number, start and size."""
    count = min(math.ceil(length / PATCH), most)
    size = min(length // count, PATCH)
    return [
        (number, number * size + (number + 1) * (length - count * size) // (count + 1), size) for number in range(count)
    ]


def _check_length(length: float, cause: str) -> None:
    if length < SHORTEST_PANICLE:
        raise TooCoarseError(
            f"too coarse to count: {cause}panicles are about {length:.0f} pixels long, and need {SHORTEST_PANICLE}. "
            "Fly lower, or give --scale to count anyway"
        )
