"""Other ways to remove the repeats among windows. Each takes the windows and their boxes, and then its thresholds."""

from collections.abc import Callable, Sequence

import numpy as np

from ricecount.counting.merge import EDGE
from ricecount.detections import Array, Detections
from ricecount.images.windows import Window
from ricecount.overlap import area, bou, intersection, iob, iou, touching_pairs

Overlap = Callable[[Array, Array], Array]


def giou(a: Array, b: Array) -> Array:
    union = area(a) + area(b) - intersection(a, b)
    return np.asarray(iou(a, b) - 1 + union / area(_hull(a, b)))


def diou(a: Array, b: Array) -> Array:
    hull, apart = _hull(a, b), (a[:, :2] + a[:, 2:] - b[:, :2] - b[:, 2:]) / 2
    return np.asarray(iou(a, b) - np.square(apart).sum(axis=1) / np.square(hull[:, 2:] - hull[:, :2]).sum(axis=1))


def nms(overlap: Overlap, windows: Sequence[Window], found: Sequence[Detections], most: float) -> Detections:
    seen = _in_frame(windows, found)
    return _keep_first(seen[np.argsort(-seen.scores, kind="stable")], lambda a, b: overlap(a, b) > most)


def iob_with_bou(
    windows: Sequence[Window], found: Sequence[Detections], most_iob: float, most_bou: float
) -> Detections:
    """PanicleDetect's: of two boxes, the smaller goes."""
    seen = _in_frame(windows, found)
    by_area = seen[np.argsort(-area(seen.boxes), kind="stable")]
    return _keep_first(by_area, lambda a, b: (iob(a, b) > most_iob) & (bou(a, b) > most_bou))


def fuse(windows: Sequence[Window], found: Sequence[Detections], most_area: float) -> Detections:
    """MHW-PD's, for windows that only abut: boxes that meet at a seam are one if they add up to about one panicle."""
    seen, source = _in_frame(windows, found), np.repeat(np.arange(len(windows)), [len(some) for some in found])
    boxes, reach = seen.boxes.copy(), seen.boxes + np.array([-EDGE, -EDGE, EDGE, EDGE])
    a, b = touching_pairs(reach)
    fits = (source[a] != source[b]) & (
        area(boxes[a]) + area(boxes[b]) < most_area * area(boxes).sum() / max(len(boxes), 1)
    )
    a, b, stays, fused = a[fits], b[fits], np.ones(len(seen), bool), set[int]()
    for i, j in np.column_stack([a, b])[np.argsort(-intersection(reach[a], reach[b]), kind="stable")].tolist():
        if fused.isdisjoint((i, j)):
            boxes[i], stays[j] = _hull(boxes[[i]], boxes[[j]])[0], False
            fused |= {i, j}
    return Detections(boxes, seen.scores)[stays]


def _in_frame(windows: Sequence[Window], found: Sequence[Detections]) -> Detections:
    """Each box ends at its window's edge, as in both papers."""
    pairs = zip(windows, found, strict=True)
    return Detections.join(some.clipped(at.width, at.height).shifted(at.x, at.y) for at, some in pairs)


def _keep_first(ranked: Detections, repeats: Overlap) -> Detections:
    a, b = touching_pairs(ranked.boxes)
    pairs = np.sort(np.column_stack([a, b])[repeats(ranked.boxes[a], ranked.boxes[b])], axis=1)
    stays = np.ones(len(ranked), bool)
    for better, worse in sorted(pairs.tolist()):
        stays[worse] &= not stays[better]
    return ranked[stays]


def _hull(a: Array, b: Array) -> Array:
    return np.hstack([np.minimum(a[:, :2], b[:, :2]), np.maximum(a[:, 2:], b[:, 2:])])
