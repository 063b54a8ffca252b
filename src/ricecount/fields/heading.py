"""A curve through each plot's counts, which says when it headed and how many panicles it came to.

It is a logistic rise, which may sink again as ripe panicles droop out of sight. Every curve of a grid is weighed
against the counts, and the grid narrows to those that fit. So no fit can fail to converge or be trapped by an outlier,
and the posterior gives the intervals.
"""

import math
from dataclasses import dataclass

import numpy as np

from ricecount.detections import Array

STAGES = (0.1, 0.5, 0.8)

BEYOND = 15  # days before and after the flights that a midpoint may lie
USUAL_WIDTH, WIDTH_SPREAD = 2.0, 0.45  # days, and a log-normal prior's spread; 10 to 80% takes 3.6 widths
SINKING = {0.0: 0.92, 0.01: 0.05, 0.025: 0.03}  # shares lost a day, with their prior probabilities
MOST_GROWTH = 2  # times the highest count, for a plateau that the flights have not reached
SINKS_FROM = 10  # days after the midpoint
GRIDS = ((48, 3, 6), (14, 3, 7), (16, 7, 9))  # how many midpoints, widths and heights each round tries
LEFT_OUT = 0.001  # of the posterior, at each end of the next round's range

# Noise is a share of the plateau, and follows Student's t with five degrees of freedom.
FIRST_NOISE, USUAL_NOISE, LEAST_NOISE = 0.25, 0.12, 0.03
BARE_VARIANCE = 0.05  # before heading, as a share of that on the plateau
TRIALS_SAY = 6  # how many flights' worth the whole trial's noise counts in a plot's
BLIND, WILD = 0.1, 0.02  # the chances that a picture shows no panicles to the model, and that its count is anything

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
        return _share(days - self.shapes[:, :1], self.shapes[:, 1:2], 0)

    def of_plot(self, plot: int, days: Array) -> Array:
        midpoint, width, sinking = self.shapes[plot]
        return np.asarray(self.plateau[plot] * _share(days - midpoint, width, sinking))


@dataclass(frozen=True)
class _Posterior:
    midpoints: Array  # [plots, M]
    widths: Array  # [W]
    heights: Array  # [plots, H]
    chances: Array  # [plots, M, W, sinking, H]

    def of_axis(self, axis: int) -> Array:
        return np.asarray(self.chances.sum(axis=tuple({1, 2, 3, 4} - {axis})))

    @property
    def shapes(self) -> Array:
        axes = (self.midpoints, self.widths, np.array(list(SINKING)))
        return np.column_stack([(self.of_axis(axis) * values).sum(axis=1) for axis, values in enumerate(axes, 1)])

    @property
    def height(self) -> Array:
        return np.asarray((self.of_axis(4) * self.heights).sum(axis=1))

    def day_of(self, share: float) -> tuple[Array, Array]:
        """The days on which each plot may reach it, and their chances."""
        days = self.midpoints[..., None] + self.widths * math.log(share / (1 - share))
        return days.reshape(len(days), -1), self.chances.sum(axis=(3, 4)).reshape(len(days), -1)

    def chance_by(self, share: float, day: Array) -> Array:
        days, chances = self.day_of(share)
        return np.asarray((chances * (days <= day[:, None])).sum(axis=1))

    def interval_of(self, share: float) -> Array:
        """The mean day, and its 95% interval."""
        days, chances = self.day_of(share)
        return np.column_stack([(days * chances).sum(axis=1), _range(days, chances, 0.025)])


def fit_curves(days: Array, values: Array, weights: Array) -> Curves:
    """`values` and `weights` are [plots, flights]; a weight of 0 leaves its value out. `days` are in order."""
    values, is_used = np.where(weights > 0, values, 0), weights > 0
    found = _posterior(days - days[0], values, weights)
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
        "it has no count": dates == 0,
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


def _posterior(days: Array, values: Array, weights: Array) -> _Posterior:
    """`days` count from the first flight. Each round takes its ranges, and the size of the noise, from the last."""
    ranked = np.sort(values, axis=1).clip(1)
    midpoints = np.tile([-BEYOND, days[-1] + BEYOND], (len(values), 1))
    heights = np.column_stack([np.maximum(0.5 * ranked[:, -2], 0.2 * ranked[:, -1]), MOST_GROWTH * ranked[:, -1]])
    noise, height = np.full(len(values), FIRST_NOISE), np.sqrt(ranked[:, -1] * ranked[:, -2].clip(ranked[:, -1] / 4))
    for midpoint_steps, width_steps, height_steps in GRIDS:
        reach = 2.5 * WIDTH_SPREAD * (1 - 1 / width_steps)
        widths = USUAL_WIDTH * np.exp(np.linspace(-reach, reach, width_steps))
        midpoints = np.linspace(*midpoints.T, midpoint_steps, axis=1)
        heights = np.geomspace(*heights.T, height_steps, axis=1)
        chances = [
            _chances(
                days[used],
                values[n, used] / height[n],
                own[used],
                noise[n],
                midpoints[n],
                widths,
                heights[n] / height[n],
            )
            for n, (own, used) in enumerate(zip(weights, weights > 0, strict=True))
        ]
        found = _Posterior(midpoints, widths, heights, np.array(chances))
        midpoints = _narrowed(midpoints, found.of_axis(1)).clip(-BEYOND, days[-1] + BEYOND)
        heights, height = np.exp(_narrowed(np.log(heights), found.of_axis(4))), found.height
        midpoint, width, sinking = found.shapes.T[..., None]
        noise = _noise(values / height[:, None], weights, _share(days - midpoint, width, sinking))
    return found


def _chances(
    days: Array, values: Array, weights: Array, noise: float, midpoints: Array, widths: Array, heights: Array
) -> Array:
    """Of each curve for one plot, as in a `_Posterior`. Values and heights are in units of about its plateau."""
    sinking = np.array(list(SINKING))
    prior = -((np.log(widths / USUAL_WIDTH) / WIDTH_SPREAD) ** 2)[:, None] / 2 + np.log(list(SINKING.values()))
    faults = BLIND * _t_density(values, noise * _spread(np.zeros(1))) + WILD
    # Single precision halves the time.
    after, widths, sinking, heights, values, weights, faults = (
        each.astype(np.float32)
        for each in (days - midpoints[:, None], widths, sinking, heights, values, weights, faults)
    )
    shares = _share(after[:, None, None], widths[:, None, None], sinking[:, None])
    expected = shares[..., None, :] * heights[:, None]  # [M, W, sinking, H, flights]
    belief = np.log(_t_density(values - expected, float(noise) * _spread(expected)) + faults) @ weights
    chances = np.exp(belief + prior[..., None] - belief.max())
    return np.asarray(chances / chances.sum(), np.float32)


def _share(after: Array, width: Array, sinking: Array | float) -> Array:
    """Of the plateau, so many days after the midpoint."""
    return np.asarray((0.5 + 0.5 * np.tanh(after / width / 2)) * np.exp(-sinking * (after - SINKS_FROM).clip(0)))


def _spread(share: Array) -> Array:
    """Of a count, against that on the plateau."""
    return np.asarray(np.sqrt(BARE_VARIANCE + (1 - BARE_VARIANCE) * share))


def _t_density(error: Array, spread: Array) -> Array:
    base = 1 + error * error * (0.2 / spread**2)
    return np.asarray((0.38 / spread) / (base * base * base))


def _noise(values: Array, weights: Array, expected: Array) -> Array:
    """Each plot's, drawn towards the trial's. `values` and `expected` are shares of the plateau."""
    # Before heading most counts are exactly 0, which says nothing of the noise after it.
    telling = (weights > 0) & (expected > STAGES[0])
    flights = telling.sum(axis=1, keepdims=True)
    free = (flights - 1.5).clip(0)  # a curve passes closer to its own few counts than to the truth
    errors = np.abs(values - expected) / _spread(expected) * np.sqrt(flights / free.clip(0.5))
    spreads = np.ma.array(errors / 0.727, mask=~telling | (free == 0))  # the median size of Student's t
    usual = np.median(np.append(spreads.compressed(), [USUAL_NOISE] * TRIALS_SAY))
    own, free = np.ma.median(spreads, axis=1).filled(0), free[:, 0]
    return np.asarray(np.sqrt((free * own**2 + TRIALS_SAY * usual**2) / (free + TRIALS_SAY)).clip(LEAST_NOISE))


def _range(values: Array, chances: Array, left_out: float) -> Array:
    """For each row, the values that leave out so much at each end."""
    order = np.argsort(values, axis=1)
    reached = np.take_along_axis(chances, order, 1).cumsum(axis=1)
    ends = np.column_stack([(reached < share).sum(axis=1) for share in (left_out, 1 - left_out)])
    return np.take_along_axis(np.take_along_axis(values, order, 1), ends, 1)


def _narrowed(tried: Array, chances: Array) -> Array:
    return np.asarray(_range(tried, chances, LEFT_OUT) + (tried[:, 1:2] - tried[:, :1]) * (-0.75, 0.75))
