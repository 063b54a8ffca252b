"""From a graph's output maps to boxes. This stays outside the graph, in float32, and touches few cells."""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import Any


def decode_maps(xp: ModuleType, maps: Sequence[Any], window_width: int, min_score: float) -> tuple[Any, Any]:
    """Boxes and scores of the cells that reach `min_score`. `xp` is numpy or torch, to suit the maps.

    `maps` holds, level by level, score logits [h, w, 1] and then distances [h, w, 4 * bins].
    """
    boxes, scores = [], []
    for logits, distances in zip(maps[::2], maps[1::2], strict=True):
        columns, bins = logits.shape[1], distances.shape[2] // 4
        (cells,) = xp.where(logits.reshape(-1) >= math.log(min_score / (1 - min_score)))
        row, column = cells // columns, cells % columns
        reach = xp.asarray(distances[row, column], dtype=xp.float32)
        if bins > 1:
            spread = reach.reshape(-1, 4, bins)
            shares = xp.exp(spread - xp.amax(spread, axis=2, keepdims=True))
            reach = (shares * xp.arange(bins, dtype=xp.float32, device=reach.device)).sum(2) / shares.sum(2)
        centres = xp.asarray(xp.column_stack([column, row]), dtype=xp.float32) + 0.5
        boxes.append(xp.hstack([centres - reach[:, :2], centres + reach[:, 2:]]) * (window_width / columns))
        scores.append(1 / (1 + xp.exp(-xp.asarray(logits[row, column, 0], dtype=xp.float32))))
    every_box, every_score = xp.vstack(boxes), xp.hstack(scores)
    has_area = (every_box[:, 2:] > every_box[:, :2]).all(1)
    return every_box[has_area], every_score[has_area]
