"""Varieties' means from a trial in blocks, and how repeatable their differences are."""

from dataclasses import dataclass

import numpy as np

from ricecount.detections import Array
from ricecount.fields.student import student_t


@dataclass(frozen=True)
class Means:
    """Least-squares means, as if each variety stood in every block. Arrays have an element for each variety."""

    values: Array
    errors: Array  # NaN without replicates
    plots: Array
    freedom: int
    repeatability: float | None  # of these means: the share of their variance that is the varieties'
    plot_repeatability: float | None  # the same of a single plot

    @property
    def margins(self) -> Array:
        return np.asarray(student_t(self.freedom) * self.errors)


def adjusted_means(values: Array, variety: Array, block: Array) -> Means | None:
    """Varieties and blocks are numbered from 0, without gaps. None if the blocks cannot be told from the varieties."""
    varieties, blocks = int(variety.max()) + 1, int(block.max()) + 1
    freedom = len(values) - varieties - blocks + 1
    if blocks > 1 and freedom < 1:
        return None
    incidence = np.zeros((varieties, blocks))
    np.add.at(incidence, (variety, block), 1)
    centred, plots = values - values.mean(), incidence.sum(axis=1)
    totals, block_totals, shares = (
        np.bincount(variety, centred),
        np.bincount(block, centred),
        incidence / plots[:, None],
    )
    # With the varieties absorbed, only the blocks are left to solve for.
    roots, axes = np.linalg.eigh(np.diag(incidence.sum(axis=0)) - incidence.T @ shares)
    if (roots[1:] < 1e-8).any():
        return None
    inverse = axes[:, 1:] / roots[1:] @ axes[:, 1:].T
    effects = inverse @ (block_totals - shares.T @ totals)
    means = totals / plots - shares @ effects
    variance = ((centred - means[variety] - effects[block]) ** 2).sum() / freedom if freedom else np.nan
    errors = np.sqrt(variance * (1 / plots + (shares @ inverse * shares).sum(axis=1)))
    if not (varieties > 1 and variance > 1e-12):
        return Means(means + values.mean(), errors, plots.astype(int), freedom, None, None)
    share = _variety_share(incidence, totals, block_totals, float(centred @ centred))
    of_means = share / (share + (1 - share) * float(np.mean(1 / plots)))
    return Means(means + values.mean(), errors, plots.astype(int), freedom, of_means, share)


def _variety_share(incidence: Array, totals: Array, block_totals: Array, squares: float) -> float:
    """Of the variance within blocks, by REML with random varieties and fixed blocks."""
    plots, sizes = incidence.sum(axis=1), incidence.sum(axis=0)

    def deviance(share: float) -> float:
        ratio = share / (1 - share)
        weights = ratio / (1 + ratio * plots)
        normal, right = (
            np.diag(sizes) - incidence.T * weights @ incidence,
            block_totals - incidence.T @ (weights * totals),
        )
        left_over = max(squares - weights @ totals**2 - right @ np.linalg.solve(normal, right), 1e-300)
        freedom = plots.sum() - len(sizes)
        return float(np.log1p(ratio * plots).sum() + np.linalg.slogdet(normal)[1] + freedom * np.log(left_over))

    low, high, best = 0.0, 1 - 1e-6, 0.0
    for _ in range(7):  # each round narrows the range fourfold
        tried = np.linspace(low, high, 9).tolist()
        best = min(tried, key=deviance)
        low, high = max(best - (high - low) / 8, low), min(best + (high - low) / 8, high)
    return best
