"""The measures of both papers. One that the data leaves undefined is None."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ricecount.counting.result import Tally
from ricecount.detections import Array, Detections
from ricecount.evaluation.matching import match, match_points, precision_curve

Measures = dict[str, float | None]

BLOCK, FEWEST_BLOCKS = 640, 16
NEED_BOXES = ("precision", "recall", "f1", "accuracy", "map50", "map50_95")


@dataclass(frozen=True)
class Outcome:
    """One labelled photo and what a model made of it."""

    name: str
    width: int
    height: int
    truth: Detections
    counted: Detections  # with the deployed thresholds
    ranked: Detections  # with a low score threshold, for average precision
    tally: Tally | None = None  # the count's density and flags
    are_points: bool = False  # then the truth has no sizes of its own

    @cached_property
    def ranked_hits(self) -> Array:
        return match(self.ranked, self.truth)


def measure(outcomes: Sequence[Outcome]) -> Measures:
    true, counted = np.array([(len(o.truth), len(o.counted)) for o in outcomes]).T
    hits = sum(int(match(o.counted, o.truth, [0.5]).sum()) for o in outcomes)
    precisions = precision_curves(outcomes).mean(axis=1)
    block = block_for([(o.width, o.height) for o in outcomes])
    block_errors = [
        block_counts(o.counted, o.width, o.height, block) - block_counts(o.truth, o.width, o.height, block)
        for o in outcomes
    ]
    measures = {
        "photos": len(outcomes),
        "panicles": int(true.sum()),
        **detection_measures(hits, counted.sum(), true.sum()),
        "point_f1": _ratio(2 * sum(match_points(o.counted, o.truth) for o in outcomes), (counted + true).sum()),
        "map50": float(precisions[0]) if true.any() else None,
        "map50_95": float(precisions.mean()) if true.any() else None,
        **count_measures(counted, true),
        "block_rmse": rmse(np.concatenate(block_errors)),
    }
    return measures | dict.fromkeys(NEED_BOXES if any(o.are_points for o in outcomes) else ())


def detection_measures(hits: int, counted: int, true: int) -> Measures:
    return {
        "precision": _ratio(hits, counted),
        "recall": _ratio(hits, true),
        "f1": _ratio(2 * hits, counted + true),
        "accuracy": _ratio(hits, counted + true - hits),  # PanicleDetect's: there are no true negatives
    }


def count_measures(counted: Array, true: Array) -> Measures:
    errors = counted - true
    unexplained = _ratio(np.square(errors).sum(), np.square(true - true.mean()).sum())
    has_panicles = true > 0
    return {
        "r2": None if unexplained is None else 1 - unexplained,
        "rmse": rmse(errors),
        "mae": float(np.abs(errors).mean()),
        "mape": _ratio(100 * np.abs(errors[has_panicles] / true[has_panicles]).sum(), int(has_panicles.sum())),
        "bias": float(errors.mean()),
        "rank_correlation": _rank_correlation(counted, true),
    }


def _rank_correlation(a: Array, b: Array) -> float | None:
    """Spearman's. Equal counts share their mean rank."""

    def centred_ranks(values: Array) -> Array:
        _, position, repeats = np.unique(values, return_inverse=True, return_counts=True)
        return (repeats.cumsum() - repeats / 2)[position] - len(values) / 2

    a, b = centred_ranks(a), centred_ranks(b)
    return _ratio(float(a @ b), math.sqrt((a @ a) * (b @ b)))


def precision_curves(outcomes: Sequence[Outcome]) -> Array:
    """[IoU levels, recall levels]."""
    scores, hits = np.concatenate([o.ranked.scores for o in outcomes]), np.hstack([o.ranked_hits for o in outcomes])
    labels = sum(len(o.truth) for o in outcomes)
    return np.array([precision_curve(scores, level, labels) for level in hits])


def block_for(sizes: Sequence[tuple[int, int]]) -> int:
    """Smaller where photos are few: with a handful of counts, a worse model wins too often by luck."""
    for block in (BLOCK, BLOCK // 2):
        if sum(math.prod(_grid(*size, block)) for size in sizes) >= FEWEST_BLOCKS:
            return block
    return BLOCK // 4


def _grid(width: int, height: int, block: int) -> list[int]:
    return [max(round(side / block), 1) for side in (width, height)]


def block_counts(found: Detections, width: int, height: int, block: int) -> Array:
    """Counts by box centre in equal blocks with sides near `block`.

    Over a whole frame, misses and false boxes cancel, and a handful of frames is too few errors to choose by.
    """
    counts, _ = np.histogramdd(found.centres, _grid(width, height, block), [(0, width), (0, height)])
    return counts.ravel()


def rmse(errors: Array) -> float:
    return math.sqrt(np.square(errors).mean())


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
