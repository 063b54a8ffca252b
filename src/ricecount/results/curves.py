"""A plot's season as a small SVG chart. All plots share their axes, so that they can be compared by eye."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ricecount.detections import Array
from ricecount.fields.heading import Curves
from ricecount.fields.season import as_date
from ricecount.fields.series import Series

LEFT, RIGHT, TOP, BOTTOM = 40, 290, 10, 110  # of the axes, in a chart of 300 by 130
# Days are drawn at so many widths from the midpoint, closest where the curve bends.
STEPS = np.array([-6, -4, -3, -2, -1.4, -0.7, 0, 0.7, 1.4, 2, 3, 4, 6, 12, 20])


@dataclass(frozen=True)
class Axes:
    first: float  # days, as ordinals
    last: float
    high: float

    @classmethod
    def of(cls, series: Series, high: float) -> Axes:
        return cls(series.days[0], series.days[-1], high)

    @property
    def dates(self) -> tuple[str | None, str | None]:
        return as_date(self.first), as_date(self.last)

    def drawing(self, series: Series, curves: Curves, plot: int) -> dict[str, Any]:
        """SVG path data: the counts, those that weigh less, the curve, and the heading date's interval."""
        values, weights = (each[plot, : len(series.days)] for each in (series.values, series.weights))
        drawn = {
            name: "".join(f"M{point}h0" for point in self._points(series.days[chosen], values[chosen]))
            for name, chosen in (("counts", weights > 0.5), ("doubted", (weights > 0) & (weights <= 0.5)))
        }
        if np.isfinite(curves.plateau[plot]):
            start, end = series.days[weights > 0][[0, -1]]
            days = np.unique([start, end, *(curves.shapes[plot, 0] + curves.shapes[plot, 1] * STEPS).clip(start, end)])
            drawn["curve"] = "M" + " ".join(self._points(days, curves.of_plot(plot, days)))
        if np.isfinite(heading := curves.stages[0.5][plot]).all():
            _, low, high = self._across(heading).tolist()
            drawn["heading"] = f"M{low:.1f},{TOP}H{max(high, low + 1):.1f}V{BOTTOM}H{low:.1f}Z"
        return drawn

    def _across(self, days: Array) -> Array:
        return np.asarray(np.interp(days, (self.first, self.last), (LEFT, RIGHT)))

    def _points(self, days: Array, values: Array) -> list[str]:
        up = np.interp(values, (0, self.high), (BOTTOM, TOP))
        return [f"{x:.0f},{y:.0f}" for x, y in zip(self._across(days).tolist(), up.tolist(), strict=True)]
