"""A panicle's length as it shows from above: the longer side of its box."""

import math

import numpy as np

from ricecount.counting.density import is_at_edge, seen_part
from ricecount.counting.result import Count
from ricecount.detections import Array


def lengths_mm(result: Count, pixel_m2: float) -> Array:
    return np.maximum(*result.detections.sizes.T.astype(float)) * 1000 * math.sqrt(pixel_m2)


def median_length(lengths: Array) -> float | None:
    if not len(lengths):
        return None
    ranked = np.sort(lengths)  # several times faster than np.median, for a plot's few
    return round(float(ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2, 1)


def median_in_picture(result: Count) -> float | None:
    """Of the panicles that no edge cuts. None where the picture's area is not known."""
    if not (result.area_m2 and result.count):
        return None
    pixels = seen_part(result).area if result.region or result.gaps else result.width * result.height
    return median_length(lengths_mm(result, result.area_m2 / max(pixels, 1))[~is_at_edge(result)])
