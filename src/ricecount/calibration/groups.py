"""The corrected count of each plot or picture, most of which have no count made by hand.

A model is more wrong on some varieties, dates and lights than on others. So a sample's error is taken to have two
parts: one that its whole group shares, which no size of plot averages away, and one of its own.
"""

from dataclasses import dataclass

import numpy as np

from ricecount.calibration.ratio import Ratio
from ricecount.detections import Array
from ricecount.fields.student import student_t

SHARED = np.linspace(0.005, 0.995, 100)  # the possible shares of the variance that a group has in common
# Only samples of one group tell the two parts apart. So a group's own samples move it by as little of the shared
# part as is likely, and its interval allows for as much. Were all error shared, 90% of the intervals would still hold.
LITTLE, MUCH = 0.1, 0.75


@dataclass(frozen=True)
class Sample:
    """Parallel arrays, of squares, quadrats or whole plots."""

    true: Array
    counted: Array
    size: Array  # of its ground
    group: Array  # negative for none


@dataclass(frozen=True)
class Corrections:
    counted: Array
    size: Array  # 0 for a group that the samples do not speak for
    shift: Array  # what a group's own samples add to its count times the ratio
    margin: Array  # of its 95% interval
    least_error: float  # the spread between groups of the model's error, as a share of the count: at least this


def correct_groups(sample: Sample, ratio: Ratio, counted: Array, size: Array) -> Corrections:
    """`counted` and `size` are each group's."""
    if np.count_nonzero(size) == 1:
        return Corrections(counted, size, np.zeros(len(size)), ratio.margin * counted, 0)
    density = counted.sum() / size.sum()

    def exposure(count: Array, ground: Array) -> Array:
        """What errors grow with. Ground is half of it, as panicles can be missed where none is counted."""
        return np.asarray(max(ratio.value, 0.1) * (count + density * ground) / 2)

    own, residuals = exposure(sample.counted, sample.size), sample.true - ratio.value * sample.counted
    group = np.where(sample.group < 0, len(size) + np.arange(len(own)), sample.group)
    sampled, excess = (np.bincount(group, values, len(size)) for values in (own, residuals))
    (little, least), (much, most) = _variances(own, residuals, sampled[sampled > 0], excess[sampled > 0])

    whole, sampled, excess = exposure(counted, size), sampled[: len(size)], excess[: len(size)]
    rest, known = (whole - sampled).clip(0), sampled.clip(1e-9)
    trust = little * sampled / (little * sampled + (1 - little) * own.mean())
    drift = (ratio.error / max(ratio.value, 0.1)) ** 2

    def variance(shared: float, total: float) -> Array:
        noise = total * (1 - shared) * own.mean()
        return np.asarray(
            rest**2 * ((1 - trust) ** 2 * (total * shared + drift) + trust**2 * noise / known) + rest * noise
        )

    margin = student_t(ratio.freedom) * np.sqrt(np.maximum(variance(little, least), variance(much, most)))
    shift = excess / known * (np.minimum(sampled, whole) + trust * rest)
    return Corrections(counted, size, shift, margin, float(np.sqrt(little * least)))


def _variances(own: Array, residuals: Array, sampled: Array, excess: Array) -> list[tuple[float, float]]:
    """A little and much of the shared part, as quantiles of its posterior from a flat prior, each with the total."""
    noise, shared = (1 - SHARED[:, None]) * own.mean(), SHARED[:, None]
    squares = (residuals**2 / own).sum() - (shared * excess**2 / (noise + shared * sampled)).sum(axis=1)
    totals = (squares / noise[:, 0] + 1 / own.mean() ** 2) / (len(own) - 1)  # with one more miscounted panicle
    spread = len(own) * np.log(noise[:, 0]) + np.log1p(shared * sampled / noise).sum(axis=1)
    deviance = spread + len(own) * np.log(totals)
    belief = np.exp((deviance.min() - deviance) / 2).cumsum()
    return [(SHARED[index], totals[index]) for index in np.searchsorted(belief / belief[-1], [LITTLE, MUCH])]
