"""`--scale auto`: the factor that brings panicles to the length that a model knows.

The ground resolution suggests a scale, and without one the model's own is expected. The panicles' length is
judged from halved and doubled sizes of the picture: from the network's boxes, and from where it is surest. The
expected scale stays if that is within the model's tolerance, and else moves, the more fully the further off it is.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from ricecount.bundle import Geometry
from ricecount.counting.options import SMALLEST_SCALE
from ricecount.detections import Array, Detections
from ricecount.errors import TooCoarseError
from ricecount.images.windows import BLANK, Window, round_up

LARGEST_STEP = 4.0  # enlarged further, leaves pass for panicles
SMALLEST_SIDE = 96  # pixels: a picture reduced further shows too few panicles to judge by
SHORTEST_PANICLE = 8  # pixels of the photo
AIM = 1.1  # times the typical length: short panicles cost a network more than long ones
TOLERANCE = 1.25  # as a factor, for a model whose card gives none
LEAST_TOLERANCE = 1.03
TRUST = 0.6  # in the boxes' length, against the scale where the network is surest: thin panicles need more pixels
FINE_STEPS = 8  # to a doubling; scales are rounded to these, so that a flight needs few window shapes
CLEAR, FAINT = 0.04, 0.001  # of `Look.evidence`
FALSE_BOXES = 0.001  # their evidence, at the typical length; they grow with the pixels that an enlargement adds
PATCH = 384

NOTHING_SEEN = "no panicles stand out at any scale: there are few or none, or the picture is too coarse to show them"


@dataclass(frozen=True)
class Look:
    """What the network made of a picture at one scale."""

    evidence: float  # the share of it under boxes, weighted by confidence: at a wrong scale both fall
    length: float  # of its typical box

    @classmethod
    def at(cls, found: Detections, pixels: float, min_score: float) -> Look:
        lengths, weights = found.sizes.max(axis=1), np.square((found.scores - min_score) / (1 - min_score))
        if not weights.any():
            return cls(0, 0)
        # In a tiny picture one false box would be a large share.
        evidence = (weights * lengths**2).sum() / max(pixels, PATCH**2)
        return cls(float(evidence), math.exp(np.average(np.log(lengths), weights=weights)))


def expected_scale(geometry: Geometry, gsd_mm: float | None) -> float:
    if not (gsd_mm and geometry.typical_mm):
        return geometry.scale
    length = geometry.typical_mm / gsd_mm
    _check_length(length, f"at {gsd_mm:.3g} mm a pixel, ")
    return AIM * geometry.typical_length / length


def steps_between(geometry: Geometry, smallest: float, largest: float) -> list[float]:
    """The scales to look at. The model's own is always one of them."""
    steps = (geometry.scale * 2.0**power for power in range(-8, 9))
    return [step for step in steps if smallest <= step <= min(largest, LARGEST_STEP) or step == geometry.scale]


def choose_scale(
    geometry: Geometry, look_at: Callable[[float], Look], steps: list[float], expected: float, first: float
) -> tuple[float, str | None]:
    """The scale, and a note if the picture gave no sign of one. Looking starts at the step nearest to `first`."""
    look, tolerance, aim = cache(look_at), geometry.tolerance or TOLERANCE, AIM * geometry.typical_length

    def enlargement(step: float) -> float:
        return max(step / max(geometry.scale, 1), 1)

    def evidence(step: float) -> float:
        # An enlargement's blur makes false boxes, which would outweigh the few true ones of a sparse picture.
        false = FALSE_BOXES * (enlargement(step) ** 2 - 1) * (look(step).length / geometry.typical_length) ** 2
        return (look(step).evidence - false) / enlargement(step)

    def for_length(length: float) -> float:
        wanted = aim / length
        # The further off the expected scale proves, the less it is heeded.
        slack = min(max(tolerance**2 / max(wanted / expected, expected / wanted), LEAST_TOLERANCE), tolerance)
        scale = min(max(expected, wanted / slack), wanted * slack)
        return _rounded(geometry, min(scale, steps[-1]))

    likeliest = sorted(steps, key=lambda step: (round(abs(math.log2(step / first)), 3), -step))
    best = next((step for step in likeliest if evidence(step) >= CLEAR), None) or max(likeliest, key=evidence)
    if evidence(best) * enlargement(best) < FAINT:
        return _rounded(geometry, min(expected, steps[-1])), NOTHING_SEEN
    if evidence(best) >= CLEAR and for_length(look(best).length / best) == best == expected:
        return best, None
    while (surest := max(_around(best, steps), key=evidence)) != best:
        best = surest
    # Boxes come out too long in a reduced picture and too short in an enlarged one, so the errors cancel.
    near = [step for step in _around(best, steps) if look(step).evidence]
    lengths, weights = [look(step).length / step for step in near], [look(step).evidence for step in near]
    length = math.exp(np.average(np.log(lengths), weights=weights))
    if look(best).evidence >= CLEAR and best > geometry.scale:
        _check_length(length, "")
    surest_length = aim / math.exp(np.average(np.log(near), weights=weights))
    return for_length(length**TRUST * surest_length ** (1 - TRUST)), None


def _around(step: float, steps: list[float]) -> list[float]:
    return [other for other in (step, step * 2, step / 2) if other in steps]


def _rounded(geometry: Geometry, scale: float) -> float:
    octaves, fine = divmod(round(FINE_STEPS * math.log2(scale / geometry.scale)), FINE_STEPS)
    return max(geometry.scale * 2.0**octaves * round(2.0 ** (fine / FINE_STEPS), 2), SMALLEST_SCALE)


def patchwork(patch: Callable[[Window], Array], width: int, height: int, across: int) -> tuple[Array, int]:
    """Evenly spread patches side by side, in a picture of few possible sizes; and how many pixels they fill."""
    shape = [min(round_up(side, PATCH // 2), across * PATCH) for side in (height, width)]
    picture, filled = np.full((*shape, 3), BLANK, np.uint8), 0
    for (row, y, rows), (column, x, columns) in product(_spread(height, across), _spread(width, across)):
        picture[Window(column * PATCH, row * PATCH, columns, rows).slices] = patch(Window(x, y, columns, rows))
        filled += rows * columns
    return picture, filled


def _spread(length: int, count: int) -> list[tuple[int, int, int]]:
    """Along one axis: each patch's number, start and size."""
    if length <= count * PATCH:
        return [(0, 0, length)]
    gap = (length - count * PATCH) / (count + 1)
    return [(number, number * PATCH + int((number + 1) * gap), PATCH) for number in range(count)]


def _check_length(length: float, cause: str) -> None:
    if length < SHORTEST_PANICLE:
        raise TooCoarseError(
            f"too coarse to count: {cause}panicles are about {length:.0f} pixels long, and need {SHORTEST_PANICLE}. "
            "Fly lower, or give --scale to count anyway"
        )
