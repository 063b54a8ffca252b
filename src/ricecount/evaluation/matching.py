"""Which detections found a labelled panicle, and the average precision that follows, as COCO defines both."""

from collections.abc import Sequence

import numpy as np

from ricecount.detections import Array, Detections
from ricecount.overlap import iou, touching_pairs

IOU_LEVELS = np.linspace(0.5, 0.95, 10)
RECALL_LEVELS = np.linspace(0, 1, 101)
POINT_REACH = 0.4  # of the true box's length


def match(found: Detections, truth: Detections, levels: Sequence[float] | Array = IOU_LEVELS) -> Array:
    """Hits, [levels, found]. From the highest score down, each detection takes the free label that it fits best."""
    detection, label = _touching(found.boxes, truth.boxes)
    fit = iou(found.boxes[detection], truth.boxes[label])
    order = np.lexsort((-fit, detection, -found.scores[detection]))

    hits = np.zeros((len(levels), len(found)), bool)
    for hit, level in zip(hits, levels, strict=True):
        close = order[fit[order] >= level]
        hit[list(_one_to_one(detection[close], label[close]))] = True
    return hits


def match_points(found: Detections, truth: Detections) -> int:
    """Hits by centre alone, closest first. People differ on where a panicle ends far more than on where it is."""
    reach = POINT_REACH * truth.sizes.max(axis=1, keepdims=True)
    detection, label = _touching(np.tile(found.centres, 2), np.hstack([truth.centres - reach, truth.centres + reach]))
    distance = np.linalg.norm(found.centres[detection] - truth.centres[label], axis=1)
    order = np.argsort(distance, kind="stable")
    close = order[distance[order] <= reach[label[order], 0]]
    return len(_one_to_one(detection[close], label[close]))


def boxes_at_points(found: Detections, points: Array) -> tuple[Array, Array]:
    """The indices of boxes, and of the point in each. Sure boxes that are centred on their points come first."""
    box, point = _touching(found.boxes, np.tile(points, 2))
    offset = np.linalg.norm((found.centres[box] - points[point]) / found.sizes[box], axis=1)
    order = np.argsort(offset - found.scores[box] / 2, kind="stable")
    pairs = _one_to_one(box[order], point[order])
    return np.array(list(pairs), int), np.array(list(pairs.values()), int)


def _touching(found: Array, true: Array) -> tuple[Array, Array]:
    a, b = touching_pairs(np.vstack([found, true]))
    detection, label = np.minimum(a, b), np.maximum(a, b) - len(found)
    across = (detection < len(found)) & (label >= 0)
    return detection[across], label[across]


def _one_to_one(detection: Array, label: Array) -> dict[int, int]:
    """The label of each detection that gets one, where earlier pairs come first."""
    paired: dict[int, int] = {}
    taken: set[int] = set()
    for i, j in zip(detection.tolist(), label.tolist(), strict=True):
        if i not in paired and j not in taken:
            paired[i] = j
            taken.add(j)
    return paired


def precision_curve(scores: Array, hits: Array, labels: int) -> Array:
    """The best precision at or beyond each of `RECALL_LEVELS`. Its mean is the average precision."""
    hits_so_far = hits[np.argsort(-scores, kind="stable")].cumsum()
    precision = np.append(hits_so_far / np.arange(1, len(hits) + 1), 0)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return envelope[np.searchsorted(hits_so_far / max(labels, 1), RECALL_LEVELS)]
