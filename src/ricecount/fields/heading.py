"""When each plot headed and how many panicles it came to, as far as its flights can tell."""

from dataclasses import dataclass

import numpy as np

from ricecount.detections import Array
from ricecount.fields.posterior import posterior_of, share_of_plateau

STAGES = (0.1, 0.5, 0.8)
FEWEST_DATES, FEWEST_PANICLES = 3, 5
BARE = 0.15  # of the usual plot's highest count: less may be leaves that were taken for panicles
LEVELLED = 0.9  # of the plateau
SURE = 0.75  # the probability that the flights span a stage
WIDEST = 28  # days, of a heading date's interval


@dataclass(frozen=True)
class Curves:
    """Arrays have a row for each plot. Days are ordinals, and what cannot be known is NaN."""

    shapes: Array  # midpoint, width and sinking
    plateau: Array
    plateau_margin: Array  # of its 95% interval
    stages: dict[float, Array]  # by the share that has headed: its day, and that day's 95% interval
    reasons: list[str]  # for what is not known

    def headed_by(self, days: Array) -> Array:
        """The share of each plot."""
        return share_of_plateau(days - self.shapes[:, :1], self.shapes[:, 1:2], 0)

    def of_plot(self, plot: int, days: Array) -> Array:
        midpoint, width, sinking = self.shapes[plot]
        return np.asarray(self.plateau[plot] * share_of_plateau(days - midpoint, width, sinking))


def fit_curves(days: Array, values: Array, weights: Array) -> Curves:
    """`values` and `weights` are [plots, flights]; a weight of 0 leaves its value out. `days` are in order."""
    values, is_used = np.where(weights > 0, values, 0), weights > 0
    found = posterior_of(days - days[0], values, weights)
    first = np.where(is_used, days, days[-1]).min(axis=1) - days[0]
    last = np.where(is_used, days, days[0]).max(axis=1) - days[0]
    shapes, stages = found.shapes + np.array([days[0], 0, 0]), {s: found.interval_of(s) + days[0] for s in STAGES}
    is_spanned = {stage: found.chance_by(stage, first) <= 1 - SURE for stage in STAGES}

    dates, highest = np.array([len(set(days[own])) for own in is_used]), values.max(axis=1)
    is_bare = highest < max(FEWEST_PANICLES, BARE * np.median(highest))
    has_levelled = (found.chance_by(LEVELLED, last) >= SURE) & ((is_used & (days > shapes[:, :1])).sum(axis=1) > 1)
    has_plateau, is_vague = has_levelled & ~is_bare & (dates > 1), np.ptp(stages[0.5], axis=1) > WIDEST
    has_heading = has_plateau & (dates >= FEWEST_DATES) & is_spanned[0.5] & ~is_vague
    reasons = {
        "no flight counted enough of it": dates == 0,
        "it has hardly any panicles, on any date": is_bare,
        f"it was counted on fewer than {FEWEST_DATES} dates": dates < FEWEST_DATES,
        "the flights end before its count levels off": ~has_levelled,
        "it was already heading at the first flight": ~is_spanned[0.5],
        "the flights are too far apart, or the counts too uneven": is_vague,
        "its heading may have begun before the first flight": ~is_spanned[0.1],
    }
    spread = np.sqrt((found.of_axis(4) * (found.heights - found.height[:, None]) ** 2).sum(axis=1))
    return Curves(
        shapes,
        np.where(has_plateau, found.height, np.nan),
        2 * spread,
        {stage: np.where((has_heading & is_spanned[stage])[:, None], stages[stage], np.nan) for stage in STAGES},
        np.select(list(reasons.values()), list(reasons), "").tolist(),
    )
