"""Which detections found a labelled panicle, and the average precision that follows, as COCO defines both."""

from collections.abc import Sequence

import numpy as np

from ricecount.detections import Array, Detections
from ricecount.overlap import iou, touching_pairs

IOU_LEVELS = np.linspace(0.5, 0.95, 10)
RECALL_LEVELS = np.linspace(0, 1, 101)


def match(found: Detections, truth: Detections, levels: Sequence[float] | Array = IOU_LEVELS) -> Array:
    """Hits, [levels, found]. From the highest score down, each detection takes the free label that it fits best."""
    a, b = touching_pairs(np.vstack([found.boxes, truth.boxes]))
    detection, label = np.minimum(a, b), np.maximum(a, b) - len(found)
    across = (detection < len(found)) & (label >= 0)
    detection, label = detection[across], label[across]
    fit = iou(found.boxes[detection], truth.boxes[label])
    order = np.lexsort((-fit, detection, -found.scores[detection]))

    hits = np.zeros((len(levels), len(found)), bool)
    for hit, level in zip(hits, levels, strict=True):
        taken: set[int] = set()
        close = order[fit[order] >= level]
        for i, j in zip(detection[close].tolist(), label[close].tolist(), strict=True):
            if not hit[i] and j not in taken:
                hit[i] = True
                taken.add(j)
    return hits


def precision_curve(scores: Array, hits: Array, labels: int) -> Array:
    """The best precision at or beyond each of `RECALL_LEVELS`. Its mean is the average precision."""
    hits_so_far = hits[np.argsort(-scores, kind="stable")].cumsum()
    precision = np.append(hits_so_far / np.arange(1, len(hits) + 1), 0)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return envelope[np.searchsorted(hits_so_far / max(labels, 1), RECALL_LEVELS)]
