"""How probable each curve is, given a plot's counts.

A curve is a logistic rise, which may sink again as ripe panicles droop out of sight. Every curve of a grid is weighed
against the counts, and the grid narrows to those that fit. So no fit can fail to converge or be trapped by an outlier.
"""

import math
from dataclasses import dataclass

import numpy as np

from ricecount.detections import Array

BEYOND = 15  # days before and after the flights that a midpoint may lie
USUAL_WIDTH, WIDTH_SPREAD = 2.0, 0.45  # days, and a log-normal prior's spread; 10 to 80% takes 3.6 widths
SINKING = {0.0: 0.92, 0.01: 0.05, 0.025: 0.03}  # shares lost a day, with their prior probabilities
MOST_GROWTH = 2  # times the highest count, for a plateau that the flights have not reached
SINKS_FROM = 10  # days after the midpoint
GRIDS = ((48, 3, 6), (14, 3, 7), (17, 13, 7))  # how many midpoints, widths and heights each round tries
LEFT_OUT = 0.001  # of the posterior, at each end of the next round's range

# Noise is a share of the plateau, and follows Student's t with five degrees of freedom.
FIRST_NOISE, USUAL_NOISE, LEAST_NOISE = 0.25, 0.12, 0.03
BARE_VARIANCE = 0.05  # before heading, as a share of that on the plateau
TRIALS_SAY = 6  # how many flights' worth the whole trial's noise counts in a plot's
BLIND, WILD = 0.1, 0.02  # the chances that a picture shows no panicles to the model, and that its count is anything
TELLING = 0.1  # of the plateau: before heading most counts are exactly 0, which says nothing of the noise after it


@dataclass(frozen=True)
class Posterior:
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


def posterior_of(days: Array, values: Array, weights: Array) -> Posterior:
    """`days` count from the first flight. Each round takes its ranges, and the size of the noise, from the last."""
    ranked = np.sort(values, axis=1).clip(1)
    midpoints = np.tile([-BEYOND, days[-1] + BEYOND], (len(values), 1))
    heights = np.column_stack([np.maximum(0.5 * ranked[:, -2], 0.2 * ranked[:, -1]), MOST_GROWTH * ranked[:, -1]])
    noise, height = np.full(len(values), FIRST_NOISE), np.sqrt(ranked[:, -1] * ranked[:, -2].clip(ranked[:, -1] / 4))
    for midpoint_steps, width_steps, height_steps in GRIDS:
        reach = 2.5 * WIDTH_SPREAD * (1 - 1 / width_steps)
        widths = USUAL_WIDTH * np.exp(np.linspace(-reach, reach, width_steps))
        midpoints = np.linspace(midpoints[:, 0], midpoints[:, 1], midpoint_steps, axis=1)
        heights = np.geomspace(heights[:, 0], heights[:, 1], height_steps, axis=1)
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
        found = Posterior(midpoints, widths, heights, np.array(chances))
        midpoints = _narrowed(midpoints, found.of_axis(1)).clip(-BEYOND, days[-1] + BEYOND)
        heights, height = np.exp(_narrowed(np.log(heights), found.of_axis(4))), found.height
        midpoint, width, sinking = found.shapes.T[..., None]
        noise = _noise(values / height[:, None], weights, share_of_plateau(days - midpoint, width, sinking))
    return found


def _chances(
    days: Array, values: Array, weights: Array, noise: float, midpoints: Array, widths: Array, heights: Array
) -> Array:
    """Of each curve for one plot, as in a `Posterior`. Values and heights are in units of about its plateau."""
    sinking: Array = np.array(list(SINKING))
    prior = -((np.log(widths / USUAL_WIDTH) / WIDTH_SPREAD) ** 2)[:, None] / 2 + np.log(list(SINKING.values()))
    faults: Array = BLIND * _t_density(values, noise * _spread(np.zeros(1))) + WILD
    # Single precision halves the time.
    after, widths, sinking, heights, values, weights, faults = (
        each.astype(np.float32)
        for each in (days - midpoints[:, None], widths, sinking, heights, values, weights, faults)
    )
    shares = share_of_plateau(after[:, None, None], widths[:, None, None], sinking[:, None])
    expected = shares[..., None, :] * heights[:, None]  # [M, W, sinking, H, flights]
    belief = np.log(_t_density(values - expected, float(noise) * _spread(expected)) + faults) @ weights
    chances = np.exp(belief + prior[..., None] - belief.max())
    return np.asarray(chances / chances.sum(), np.float32)


def share_of_plateau(after: Array, width: Array, sinking: Array | float) -> Array:
    """So many days after the midpoint."""
    return np.asarray((0.5 + 0.5 * np.tanh(after / width / 2)) * np.exp(-sinking * (after - SINKS_FROM).clip(0)))


def _spread(share: Array) -> Array:
    """Of a count, against that on the plateau."""
    return np.asarray(np.sqrt(BARE_VARIANCE + (1 - BARE_VARIANCE) * share))


def _t_density(error: Array, spread: Array) -> Array:
    base = 1 + error * error * (0.2 / spread**2)
    return np.asarray((0.38 / spread) / (base * base * base))


def _noise(values: Array, weights: Array, expected: Array) -> Array:
    """Each plot's, drawn towards the trial's. `values` and `expected` are shares of the plateau."""
    telling = (weights > 0) & (expected > TELLING)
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
