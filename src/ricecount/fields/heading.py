"""A curve through each plot's counts, which says when it headed and how many panicles it came to.

It is a logistic rise, which may sink again as ripe panicles droop out of sight. All plots share one grid of such
curves, so a trial is fitted with a few matrix products and no fit can fail to converge. A plot's posterior over that
grid gives its intervals.
"""

import math
from dataclasses import dataclass

import numpy as np

from ricecount.detections import Array
from ricecount.fields.student import student_t

STAGES = (0.1, 0.5, 0.8)
BEYOND = 15  # days before and after the flights that a midpoint may lie
WIDTHS = np.geomspace(0.6, 6.6, 9)  # days; from 10 to 80% takes 3.6 widths
USUAL_WIDTH, WIDTH_SPREAD = 2.0, 0.45  # of a log-normal prior: a plot heads in about a week
SINKING = {0.0: 0.9, 0.006: 0.05, 0.014: 0.03, 0.028: 0.02}  # shares lost a day, with their prior probabilities
SINKS_FROM = 10  # days after the midpoint
STEP, COARSE_STEP, MOST_MIDPOINTS = 1 / 3, 1, 360  # days between midpoints: in the last round, and in the others
ROUNDS, PLOTS_AT_ONCE = 4, 100

BARE_NOISE = 0.3  # before heading, as a share of the noise on the plateau
USUAL_NOISE, LEAST_NOISE = 0.1, 0.01  # as shares of the plateau
TRIALS_SAY = 6  # how many flights' worth the whole trial's noise counts in a plot's
OUTLIER = 4.685  # standard deviations, for Tukey's biweight
SPREAD_OF_MEDIAN = 1.4826

FEWEST_DATES, FEWEST_PANICLES = 3, 5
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
        return _shares(days, self.shapes * (1, 1, 0))

    def of_plot(self, plot: int, days: Array) -> Array:
        return np.asarray(self.plateau[plot] * _shares(days, self.shapes[[plot]])[0])


class _Grid:
    def __init__(self, days: Array, step: float) -> None:
        count = min(math.ceil((days[-1] - days[0] + 2 * BEYOND) / step), MOST_MIDPOINTS)
        midpoints, self.step = np.linspace(days[0] - BEYOND, days[-1] + BEYOND, count, retstep=True)
        self.shapes = np.stack(np.meshgrid(midpoints, WIDTHS, list(SINKING), indexing="ij"), -1).reshape(-1, 3)
        self.shares = _shares(days, self.shapes)  # [curves, flights]
        of_width = -((np.log(self.shapes[:, 1] / USUAL_WIDTH) / WIDTH_SPREAD) ** 2) / 2
        self.log_prior = of_width + np.resize(np.log(list(SINKING.values())), len(self.shapes))

    def posterior(self, values: Array, weights: Array, noise: Array, freedom: Array) -> tuple[Array, Array, Array]:
        """For each plot and curve: its probability, its height, and that height's variance.

        `noise` is the sum of squares that the trial adds to each plot's, and `freedom` includes its flights.
        """
        products, norms = (weights * values) @ self.shares.T, weights @ (self.shares**2).T + 1e-9
        heights = products / norms
        squares = ((weights * values**2).sum(axis=1) + noise)[:, None] - heights * products
        belief = self.log_prior - freedom[:, None] / 2 * np.log(squares.clip(1e-12))
        belief = np.exp(belief - belief.max(axis=1, keepdims=True))
        return belief / belief.sum(axis=1, keepdims=True), heights, squares / freedom[:, None] / norms


def fit_curves(days: Array, values: Array, weights: Array) -> Curves:
    """`values` and `weights` are [plots, flights]; a weight of 0 leaves its value out. `days` are in order."""
    values, parts = (
        np.where(weights > 0, values, 0),
        [slice(n, n + PLOTS_AT_ONCE) for n in range(0, len(values), PLOTS_AT_ONCE)],
    )
    expected = np.array([_rising(days, own, weight > 0) for own, weight in zip(values, weights, strict=True)])
    coarse, fine = _Grid(days, COARSE_STEP), _Grid(days, STEP)
    for _ in range(ROUNDS):
        robust, noise, freedom = _reweighted(values, weights, expected)
        for part in parts:
            chances, heights, _ = coarse.posterior(values[part], robust[part], noise[part], freedom[part])
            expected[part] = (chances * heights) @ coarse.shares
    robust, noise, freedom = _reweighted(values, weights, expected)
    found = [_summarised(fine, days, values[part], robust[part], noise[part], freedom[part]) for part in parts]
    shapes, plateau, margin, stages, is_spanned, has_levelled = map(np.concatenate, zip(*found, strict=True))

    dates = np.array([len(set(days[own > 0])) for own in weights])
    is_bare, is_few = expected.max(axis=1) < FEWEST_PANICLES, dates < FEWEST_DATES
    has_plateau = has_levelled & ~is_bare & (dates > 1)
    is_vague = stages[:, 1, 2] - stages[:, 1, 1] > WIDEST
    is_known = is_spanned & (has_plateau & ~is_few & ~is_vague)[:, None]
    reasons = {
        "it has no count": dates == 0,
        "it has hardly any panicles, on any date": is_bare,
        f"it was counted on fewer than {FEWEST_DATES} dates": is_few,
        "the flights end before its count levels off": ~has_levelled,
        "it was already heading at the first flight": ~is_spanned[:, 1],
        "the flights are too far apart, or the counts too uneven": is_vague,
        "its heading began before the first flight": ~is_spanned[:, 0],
    }
    return Curves(
        shapes,
        np.where(has_plateau, plateau, np.nan),
        margin,
        {stage: np.where(is_known[:, [n]], stages[:, n], np.nan) for n, stage in enumerate(STAGES)},
        np.select(list(reasons.values()), list(reasons), "").tolist(),
    )


def _shares(days: Array, shapes: Array) -> Array:
    """Of the plateau, for each shape and day."""
    midpoint, width, sinking = shapes.T[..., None]
    after = days - midpoint
    return np.asarray((0.5 + 0.5 * np.tanh(after / width / 2)) * np.exp(-sinking * (after - SINKS_FROM).clip(0)))


def _rising(days: Array, values: Array, is_used: Array) -> Array:
    """A first guess that no single flight can move: the highest median of three so far."""
    if is_used.sum() < FEWEST_DATES:
        return values
    own = values[is_used]
    medians = np.sort([np.r_[own[0], own[:-1]], own, np.r_[own[1:], own[-1]]], axis=0)[1]
    return np.asarray(np.interp(days, days[is_used], np.maximum.accumulate(medians)))


def _reweighted(values: Array, weights: Array, expected: Array) -> tuple[Array, Array, Array]:
    """Weights that allow for the noise to expect and pass over outliers; and what `posterior` takes beside them."""
    height = expected.max(axis=1, keepdims=True).clip(1)
    weights = weights / (BARE_NOISE + (1 - BARE_NOISE) * (expected / height).clip(0)) ** 2
    # Before heading most counts are exactly 0, which says nothing of the noise after it.
    telling = (weights > 0) & (expected > STAGES[0] * height)
    errors = np.abs(values - expected) * np.sqrt(weights) / height
    flights = telling.sum(axis=1, keepdims=True)
    # A curve passes closer to its own few points than to the truth.
    free = (flights - 2).clip(0)
    spread = np.ma.array(errors * np.sqrt(flights / free.clip(1)), mask=~telling | (free == 0)) * SPREAD_OF_MEDIAN
    trial = np.append(spread.compressed(), [USUAL_NOISE] * TRIALS_SAY)
    usual = max(float(np.median(trial)), LEAST_NOISE)
    own = np.ma.median(spread, axis=1).filled(0)[:, None]
    scale = np.sqrt((free * own**2 + TRIALS_SAY * usual**2) / (free + TRIALS_SAY))
    kept = (1 - (errors / scale / OUTLIER).clip(max=1) ** 2) ** 2
    freedom = (((kept > 0) & telling).sum(axis=1) - 1).clip(0) + TRIALS_SAY
    return weights * kept, TRIALS_SAY * (usual * height[:, 0]) ** 2, freedom


def _summarised(
    grid: _Grid, days: Array, values: Array, weights: Array, noise: Array, freedom: Array
) -> tuple[Array, ...]:
    """Each plot's shape, plateau, margin and stages [3, 3]; whether the flights span each, and reach the plateau."""
    chances, heights, variances = grid.posterior(values, weights, noise, freedom)
    first, last = (np.where(weights > 0, days, days[-1 - end]) for end in (0, -1))
    first, last = first.min(axis=1, keepdims=True), last.max(axis=1, keepdims=True)

    def day_of(share: float) -> Array:
        return np.asarray(grid.shapes[:, 0] + grid.shapes[:, 1] * math.log(share / (1 - share)))

    # The flights cannot show how high a curve would go that is still rising at the last of them.
    has_levelled = (chances * (day_of(LEVELLED) <= last)).sum(axis=1) >= 0.5
    chances = chances * np.where(day_of(0.5) <= last, 1, 1e-12)
    chances /= chances.sum(axis=1, keepdims=True)
    plateau = (chances * heights).sum(axis=1)
    variance = (chances * (variances + (heights - plateau[:, None]) ** 2)).sum(axis=1)
    stages, is_spanned = [], []
    for stage in map(day_of, STAGES):
        order = np.argsort(stage)
        reached = chances[:, order].cumsum(axis=1)
        found = np.column_stack([stage[order][(reached < share).sum(axis=1)] for share in (0.5, 0.025, 0.975)])
        stages.append(found + grid.step * np.array([0, -0.5, 0.5]))
        is_spanned.append((chances * (stage >= first)).sum(axis=1) >= SURE)
    margin = student_t(freedom) * np.sqrt(variance)
    return chances @ grid.shapes, plateau, margin, np.stack(stages, 1), np.stack(is_spanned, 1), has_levelled
