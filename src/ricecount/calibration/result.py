"""What a calibration gives: the trial's ratio, how far to trust it, and the columns of the tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ricecount.calibration.groups import Corrections, Sample
from ricecount.calibration.ratio import Ratio
from ricecount.detections import Array
from ricecount.fields.rows import Row

VISIBLE, WITH_HIDDEN = "calibrated", "with_hidden"  # what the columns of each kind begin with
ENDINGS = ("", "_low", "_high", "_per_m2")
LEAST_CORRELATION = 0.7  # below it, the model explains under half of what differs
FEWEST_TO_CORRELATE = 10


@dataclass(frozen=True)
class Calibration:
    ratio: float  # true over counted
    low: float
    high: float
    source: str  # what was counted by hand: squares, photos or plots
    samples: int
    correlation: float | None  # of the samples' densities, by hand and by the model
    ranks_poorly: bool
    precision: float  # in percent, to each side
    more_needed: int  # samples, for that precision
    not_counted: list[str]  # squares that were drawn
    pictures: dict[str, Row] = field(repr=False)
    plots: list[Row] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {column.name: getattr(self, column.name) for column in fields(self) if column.repr}


def columns_for(prefix: str, raw: Sequence[Row], ratio: Ratio, found: Corrections, parts: Array) -> list[Row]:
    """For each group's raw row. `parts` is the number of pictures whose sum was corrected and whose mean is shown."""
    rows = []
    for number, row in enumerate(raw):
        values: list[float | None] = [None] * len(ENDINGS)
        if (count := row["count"]) is not None and found.size[number]:
            scale = count / found.counted[number] if count and found.counted[number] else 1 / parts[number]
            value, margin = max(ratio.value * count + scale * found.shift[number], 0), scale * found.margin[number]
            values[:3] = (round(float(max(each, 0)), 1) for each in (value, value - margin, value + margin))
            if row["per_m2"] is not None:
                values[3] = round(float(row["per_m2"] * value / count if count else value / row["area_m2"]), 2)
        rows.append({prefix + ending: value for ending, value in zip(ENDINGS, values, strict=True)})
    return rows


def correlation_of(sample: Sample, weights: Array) -> float | None:
    if len(weights) < FEWEST_TO_CORRELATE:
        return None
    covariance = np.cov(sample.true / sample.size, sample.counted / sample.size, aweights=weights * sample.size)
    (true, shared), (_, counted) = covariance.tolist()
    return None if true < 1e-9 else 0.0 if counted < 1e-9 else round(shared / (true * counted) ** 0.5, 3)


def ranks_poorly(correlation: float | None, found: Corrections) -> bool:
    """Either the model does not follow the samples, or its error differs between groups as much as they do."""
    densities = found.counted[found.size > 0] / found.size[found.size > 0]
    is_swamped = len(densities) > 2 and (found.least_error * densities.mean()) ** 2 > densities.var() / 2
    return len(densities) > 1 and bool(is_swamped or (correlation is not None and correlation < LEAST_CORRELATION))
