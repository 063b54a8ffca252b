"""The rows of plots.csv as one array, with a row for each plot and a column for each flight."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from ricecount.detections import Array
from ricecount.fields.dating import in_time
from ricecount.fields.rows import Row, factor, is_covered, split

Measure = Literal["per_m2", "count"]

FLAGGED_WEIGHT = 0.25
MOST_PLOTS = 0.8  # a flight stands for the trial if it shows this share of what the fullest does


@dataclass(frozen=True)
class Correction:
    """A calibration: what its columns begin with, and the trial's ratio."""

    prefix: str
    ratio: float


@dataclass(frozen=True)
class Series:
    plots: list[str]
    dates: list[str | None]  # of the flights, in order. Two mosaics of the same ground are two flights
    rows: list[list[Row | None]]  # by plot, then by flight
    measure: Measure
    correction: Correction | None

    @classmethod
    def of(cls, rows: Sequence[Row], correction: Correction | None) -> Series:
        seen, placed = Counter[tuple[str, str | None]](), {}
        for row in rows:
            plot, day = key = row["plot"], row.get("date")
            placed[plot, (day, seen[key])] = row
            seen[key] += 1
        plots = list(dict.fromkeys(plot for plot, _ in placed))
        counted = {flight for (_, flight), row in placed.items() if row["count"] is not None}
        flights = sorted(counted or {flight for _, flight in placed}, key=lambda each: (in_time(each[0]), each[1]))
        first = {plot: row for (plot, _), row in reversed(placed.items())}
        table = [[placed.get((plot, flight)) for flight in flights] for plot in plots]
        for plot, own in zip(plots, table, strict=True):
            own[0] = own[0] if any(own) else first[plot]  # a plot that was never photographed keeps its blank row
        densities = [row["per_m2"] is not None for row in rows if row["count"] is not None]
        measure: Measure = "per_m2" if 2 * sum(densities) >= len(densities) > 0 else "count"
        return cls(plots, [day for day, _ in flights], table, measure, correction)

    @cached_property
    def values(self) -> Array:
        """NaN where there is none. Where a flight has no calibration of its own, it gets the trial's ratio."""
        raw = self.column(self.measure)
        if not (correction := self.correction):
            return raw
        own = self.column(correction.prefix + ("_per_m2" if self.measure == "per_m2" else ""))
        return np.where(np.isnan(own), correction.ratio * raw, own)

    @cached_property
    def weights(self) -> Array:
        """0 for a value that cannot be compared with others."""

        def weight(row: Row | None) -> float:
            if not (row and is_covered(row)):
                return 0
            return float(min(factor(row, "covered"), 1) * (FLAGGED_WEIGHT if row["flags"] else 1))

        return np.array([list(map(weight, own)) for own in self.rows]) * np.isfinite(self.values)

    @cached_property
    def comparable(self) -> Array:
        return np.where(self.weights > 0, self.values, np.nan)

    @cached_property
    def days(self) -> Array:
        """The ordinals of the dated flights, which come first."""
        return np.array([date.fromisoformat(day).toordinal() for day in self.dates if day], float)

    @property
    def is_a_season(self) -> bool:
        return len(set(self.days)) > 1

    @cached_property
    def latest(self) -> int:
        """The number of the last flight that shows most plots, and has a date if any has."""
        shown = (self.weights > 0).sum(axis=0)[: len(self.days) or None]
        return int(np.flatnonzero(shown >= MOST_PLOTS * shown.max())[-1])

    @cached_property
    def cells(self) -> list[Row]:
        """What the book and the outlines say of each plot."""
        return [split(next(filter(None, own)))[1] for own in self.rows]

    def column(self, name: str) -> Array:
        return np.array([[row.get(name) if row else None for row in own] for own in self.rows], float)
