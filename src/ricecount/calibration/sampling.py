"""Draws cells at random with known probabilities."""

import numpy as np

from ricecount.calibration.cells import Cells
from ricecount.detections import Array


def draw_cells(cells: Cells, free: Array, wanted: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The indices of `wanted` of the `free` cells, and the probability that each had.

    They are shuffled, so that a person who stops early has counted a random sample too.
    """
    doubt = cells.counted - cells.scores
    # In proportion to the error to expect. Half of that is the same everywhere, as a model can miss with no doubt.
    errors = cells.share * np.sqrt(doubt + max(doubt.mean(), 0.1))
    (candidates,) = np.nonzero(free)
    chances = probabilities(errors[candidates], wanted)
    drawn = rng.permutation(pivotal_sample(chances, rng))
    return candidates[drawn], chances[drawn]


def probabilities(sizes: Array, wanted: int) -> Array:
    """They sum to `wanted`, and are in proportion to the sizes as far as they stay below 1."""
    chances, certain = np.ones(len(sizes)), np.full(len(sizes), wanted >= len(sizes))
    while not certain.all():
        chances = np.where(certain, 1, sizes * (wanted - certain.sum()) / sizes[~certain].sum())
        if chances.max() <= 1:
            break
        certain |= chances >= 1
    return chances.clip(max=1)


def pivotal_sample(chances: Array, rng: np.random.Generator) -> list[int]:
    """Deville and Tillé's ordered pivotal method.

    Neighbours in the list compete, so the sample is spread along it: over folders, flights and plots.
    """
    drawn, held, mass = [], 0, 0.0
    for index, (chance, luck) in enumerate(zip(chances.tolist(), rng.random(len(chances)).tolist(), strict=True)):
        total = mass + chance
        if total < 1:
            held, mass = index if luck * total < chance else held, total
        elif luck * (2 - total) < 1 - chance:
            drawn.append(held)
            held, mass = index, total - 1
        else:
            drawn.append(index)
            mass = total - 1
    return [*drawn, held] if mass > 0.5 else drawn  # what is left is 0 or 1, but for rounding
