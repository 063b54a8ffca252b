"""The whole trial's true count over the model's, with its 95% interval."""

import math
from dataclasses import dataclass

import numpy as np

from ricecount.detections import Array
from ricecount.fields.student import student_t

FEWEST_TO_REGRESS = 16
MOST_LEVERAGE = 0.7  # above this, one square decides a slope and hides its own error


@dataclass(frozen=True)
class Ratio:
    value: float
    error: float  # the standard error
    freedom: int

    @property
    def margin(self) -> float:
        return float(student_t(self.freedom) * self.error)


def regression_ratio(true: Array, predictors: Array, weights: Array, totals: Array) -> Ratio:
    """The generalised regression estimator. A poor model widens its interval, and does not bias it.

    `predictors` [squares, 2] are the model's count and the ground's size, and `totals` [2] their sums over the whole
    trial. `weights` are the number of cells that each square stands for.
    """
    projection = predictors @ np.linalg.pinv(predictors.T * weights @ predictors, 1e-10)
    leverage, unsampled = weights * (projection * predictors).sum(axis=1), 1 - 1 / weights
    if len(true) < FEWEST_TO_REGRESS or leverage.max() > MOST_LEVERAGE:
        return plain_ratio(true, predictors[:, 0], weights, unsampled)
    adjusted = weights * (1 + projection @ (totals - weights @ predictors)) / totals[0]
    residuals = (true - predictors @ (weights * true @ projection)) / np.sqrt(1 - leverage)
    return Ratio(max(float(adjusted @ true), 0), _standard_error(adjusted, residuals, unsampled), len(true) - 2)


def plain_ratio(true: Array, counted: Array, weights: Array, unsampled: Array) -> Ratio:
    """`unsampled` is the share of the ground that each count stands for and does not cover."""
    adjusted = weights / (weights @ counted)
    value, leverage = float(adjusted @ true), (adjusted * counted).clip(max=MOST_LEVERAGE)
    return Ratio(value, _standard_error(adjusted, (true - value * counted) / (1 - leverage), unsampled), len(true) - 1)


def _standard_error(weights: Array, residuals: Array, unsampled: Array) -> float:
    """As if one more panicle were miscounted: squares that all agree do not prove a model perfect."""
    return math.sqrt(float((unsampled.clip(0) * weights**2) @ (residuals**2 + 1 / len(residuals))))


def sample_needed(ratio: Ratio, sample: int, population: float, precision: float) -> int:
    """The size of a sample whose interval would reach `precision` of the ratio to each side."""
    if ratio.margin <= precision * ratio.value or sample >= population:
        return sample
    variance_of_one = ratio.error**2 / (1 / sample - 1 / population)
    needed = sample
    for _ in range(3):  # a larger sample has a smaller t
        allowed = (precision * ratio.value / student_t(ratio.freedom + needed - sample)) ** 2
        needed = max(math.ceil(1 / (allowed / variance_of_one + 1 / population) - 1e-9), sample + 1)
    return needed
