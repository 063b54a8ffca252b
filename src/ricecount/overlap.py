"""How boxes overlap. Measures compare two [..., 4] arrays box by box, and broadcast."""

import numpy as np

from ricecount.detections import Array


def area(boxes: Array) -> Array:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersection(a: Array, b: Array) -> Array:
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    shared: Array = np.maximum(width, 0) * np.maximum(height, 0)
    return shared


def iou(a: Array, b: Array) -> Array:
    shared = intersection(a, b)
    return shared / (area(a) + area(b) - shared)


def iob(a: Array, b: Array) -> Array:
    """PanicleDetect's equation 4: the share of the smaller box that lies in the bigger."""
    share: Array = intersection(a, b) / np.minimum(area(a), area(b))
    return share


def bou(a: Array, b: Array) -> Array:
    """PanicleDetect's equation 5: the share of the union that the bigger box fills."""
    share: Array = np.maximum(area(a), area(b)) / (area(a) + area(b) - intersection(a, b))
    return share


def touching_pairs(boxes: Array) -> tuple[Array, Array]:
    """The indices of every two boxes that touch, each pair once.

    Each box is listed in the horizontal bands that it crosses and each band is swept from the left,
    so the work follows the number of neighbours, not the square of the number of boxes.
    """
    if len(boxes) < 2:
        return np.empty(0, int), np.empty(0, int)
    x1, y1, x2, y2 = boxes.T.astype(np.float64)
    band_height = max(4 * float((y2 - y1).mean()), 1.0)
    top, bottom = (y1 // band_height).astype(int), (y2 // band_height).astype(int)
    box, band = _expand_ranges(top, bottom + 1)

    band_offset = band * (x2.max() - x1.min() + 1)  # lays the bands end to end on one axis
    order = np.argsort(band_offset + x1[box])
    box, band, band_offset = box[order], band[order], band_offset[order]
    reach = np.searchsorted(band_offset + x1[box], band_offset + x2[box], side="right")
    left, right = _expand_ranges(np.arange(1, len(box) + 1), reach)

    a, b = box[left], box[right]
    first_shared_band = band[left] == np.maximum(top[a], top[b])
    touch = first_shared_band & (y1[a] <= y2[b]) & (y1[b] <= y2[a])
    return a[touch], b[touch]


def _expand_ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every (row, value) with starts[row] <= value < stops[row]."""
    lengths = stops - starts
    rows = np.repeat(np.arange(len(starts)), lengths)
    return rows, np.arange(len(rows)) + np.repeat(starts - lengths.cumsum() + lengths, lengths)
