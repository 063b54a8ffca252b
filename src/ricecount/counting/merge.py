"""Removes the repeats among overlapping windows: PanicleDetect's IOB and BOU, aware of the windows' edges."""

import math
from collections.abc import Sequence

import numpy as np

from ricecount.bundle import Thresholds
from ricecount.detections import Array, Detections
from ricecount.images.windows import Window
from ricecount.overlap import bou, iob, iou, touching_pairs

EDGE = 4  # a box that ends this many pixels from a window's inner edge may go on beyond it


def merge(windows: Sequence[Window], found: Sequence[Detections], thresholds: Thresholds) -> Detections:
    """One box a panicle, in the image's coordinates, best first. The order of the input does not matter.

    Views of one panicle from several windows are grouped, and the best one stands for all. A box that nothing
    repeats counts only in its window's core: otherwise shared ground would get two chances of a false box.
    """
    if len(windows) == 1:
        return found[0]
    seen = Detections.join(boxes.shifted(window.x, window.y) for window, boxes in zip(windows, found, strict=True))
    source = np.repeat(np.arange(len(windows)), [len(boxes) for boxes in found])
    cores = np.array([window.core for window in windows])[source]
    frames = np.array([window.box for window in windows])[source]

    depth = np.minimum(seen.centres - cores[:, :2], cores[:, 2:] - seen.centres).min(axis=1, initial=math.inf)
    at_edge = (seen.boxes - frames) * (1, 1, -1, -1) < EDGE
    is_cut = (at_edge & np.isfinite(cores)).any(axis=1)
    # A whole box beats a cut one, then the one with more of its surroundings in view. The rest breaks ties.
    rank = np.lexsort((*frames.T, *seen.boxes.T, -seen.scores, -depth, is_cut))
    seen, source, depth, is_cut = seen[rank], source[rank], depth[rank], is_cut[rank]

    leader = _group_repeats(seen.boxes, source, thresholds)
    owned = np.bincount(leader, depth >= 0, len(seen)) > 0
    whole_twice = np.bincount(leader, ~is_cut, len(seen)) > 1  # each window may place it just across the seam

    boxes, in_pieces = seen.boxes.copy(), is_cut[leader]
    np.minimum.at(boxes[:, :2], leader[in_pieces], seen.boxes[in_pieces, :2])
    np.maximum.at(boxes[:, 2:], leader[in_pieces], seen.boxes[in_pieces, 2:])
    merged = Detections(boxes, seen.scores)[owned | whole_twice]
    return merged[np.argsort(-merged.scores, kind="stable")]


def _group_repeats(boxes: Array, source: Array, thresholds: Thresholds) -> Array:
    """For each box, the first box of its group. Closest pairs join first, and never two boxes of one window."""
    a, b = touching_pairs(boxes)
    a, b = np.minimum(a, b), np.maximum(a, b)
    overlaps = (iob(boxes[a], boxes[b]) > thresholds.iob) & (bou(boxes[a], boxes[b]) > thresholds.bou)
    repeat = overlaps & (source[a] != source[b])
    a, b = a[repeat], b[repeat]
    order = np.lexsort((b, a, -iou(boxes[a], boxes[b])))

    windows, leader = source.tolist(), list(range(len(boxes)))
    groups: dict[int, dict[int, int]] = {}  # a leader's members, by window
    for i, j in zip(a[order].tolist(), b[order].tolist(), strict=True):
        first, second = sorted((leader[i], leader[j]))
        ours, theirs = (groups.setdefault(box, {windows[box]: box}) for box in (first, second))
        if ours.keys().isdisjoint(theirs):
            ours.update(theirs)
            for member in theirs.values():
                leader[member] = first
    return np.array(leader, int)
