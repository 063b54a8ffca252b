"""From the counts of drawn squares to the trial's ratio, and to the corrections of its pictures and plots."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ricecount.calibration.answers import Answer
from ricecount.calibration.cells import PANICLES_A_SQUARE, Cells
from ricecount.calibration.draws import Draws, Square
from ricecount.calibration.groups import Corrections, Sample, correct_groups
from ricecount.calibration.ratio import Ratio, regression_ratio
from ricecount.detections import Array
from ricecount.errors import LabelError, listing

MISTYPED = 3  # times the count to expect, and a dozen more


@dataclass(frozen=True)
class CountedSquares:
    cells: Cells
    covered: Array  # for each cell, whether the squares speak for it
    index: Array  # of each square's cell
    true: Array
    weights: Array

    def ratio(self) -> Ratio:
        cells = self.cells
        predictors = np.column_stack([cells.share * cells.counted, cells.size])
        true, totals = cells.share[self.index] * self.true, predictors[self.covered].sum(axis=0)
        return regression_ratio(true, predictors[self.index], self.weights, totals)

    def sample(self, group: Array) -> Sample:
        """`group` is each cell's."""
        cells, index = self.cells, self.index
        share = cells.share[index]
        return Sample(share * self.true, share * cells.counted[index], cells.size[index], group[index])

    def by_group(self, ratio: Ratio, group: Array, groups: int) -> Corrections:
        cells, used = self.cells, self.covered & (group >= 0)
        counted, size = (
            np.bincount(group[used], each[used], groups) for each in (cells.share * cells.counted, cells.size)
        )
        return correct_groups(self.sample(group), ratio, counted, size)


def find_cells(cells: Cells, squares: Sequence[Square]) -> dict[str, int]:
    """By its name, the cell of each square whose picture and outline are still those of its draw."""
    numbers, found = {area: number for number, area in enumerate(cells.grids)}, {}
    for square in (square for square in squares if square.area in numbers):
        start, stop = np.searchsorted(cells.area, numbers[square.area] + np.arange(2))
        for index in np.flatnonzero((cells.boxes[start:stop] == square.box).all(axis=1)):
            found[square.name] = int(start + index)
    return found


def weigh(cells: Cells, draws: Draws, places: Mapping[str, int], counts: Mapping[str, int]) -> CountedSquares:
    """`places` are the cells of the squares that may be used.

    A draw takes from the cells that earlier draws left, so with their squares it estimates the whole (Des Raj).
    These estimates are averaged by their numbers of squares, in each area over the draws that included it.
    """
    drawn = [[square for square in draw.squares if square.name in places] for draw in draws.draws]
    counted = [[square for square in squares if square.name in counts] for squares in drawn]
    sizes: dict[str, Array] = defaultdict(lambda: np.zeros(len(drawn)))
    for number, draw in enumerate(draws.draws):
        for area in draw.grids if counted[number] else ():
            sizes[area][number] = len(counted[number])
    weights = [
        (sizes[square.area][number] / square.probability + sizes[square.area][number + 1 :].sum())
        / sizes[square.area].sum()
        * (len(drawn[number]) / len(squares))  # those that were counted stand in for the rest
        for number, squares in enumerate(counted)
        for square in squares
    ]
    names = [square.name for squares in counted for square in squares]
    covered = np.array([area in sizes for area in cells.grids], bool)[cells.area]
    index, true = (np.array([values[name] for name in names], int) for values in (places, counts))
    return CountedSquares(cells, covered, index, true, np.array(weights))


def check_typing(answers: Mapping[str, Answer], counted: Mapping[str, float]) -> None:
    """One 120 for 12 would move the whole trial by a third. `counted` are the model's counts of the squares."""
    true, model = np.array([(answers[name].count, count) for name, count in counted.items()]).T
    usual = max(float(np.percentile(true, 75, method="lower")), PANICLES_A_SQUARE)
    limits = PANICLES_A_SQUARE + MISTYPED * np.maximum(model * np.median((true + 1) / (model + 1)), usual)
    if faults := [
        f"{answers[name].place}: {answers[name].count} is far more than the other squares hold. "
        f"Correct it, or if it is right, mark the panicles of {name} with points"
        for name, limit in zip(counted, limits, strict=True)
        if answers[name].count > limit and not answers[name].is_clicked
    ]:
        raise LabelError(listing(faults))
