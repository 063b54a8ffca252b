"""The grid of cells that squares are drawn from: over each photo, region, mosaic or plot."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ricecount.counting.density import frame_of, seen_areas
from ricecount.counting.result import Count
from ricecount.detections import Array
from ricecount.overlap import intersection

PANICLES_A_SQUARE = 12
SHORTEST_SIDE, LONGEST_SIDE = 2, 8  # panicle lengths: a model that finds nothing must not make a square endless
USUAL_LENGTH = 56  # pixels at the working scale
HEADED = 0.25  # of the density around the average panicle
LEAST_SEEN = 0.1  # of a cell
NO_PLOT = -1

Grid = tuple[int, int]  # cells across and down


@dataclass(frozen=True)
class CountedPicture:
    key: str  # the same for the same file, whatever its name and its model
    result: Count
    outlines: Mapping[int, shapely.Geometry | None]  # by the number of each plot's row; None is the whole picture

    @cached_property
    def shapes(self) -> Array:
        """What is sampled: a mosaic's plots without its alleys, or all that was counted."""
        frame, outlines = frame_of(self.result), self.outlines.values()
        return np.array([frame if shape is None else shapely.intersection(shape, frame) for shape in outlines], object)

    @cached_property
    def bounds(self) -> Array:
        return np.nan_to_num(shapely.bounds(self.shapes)).round().astype(int)

    @cached_property
    def areas(self) -> list[str]:
        """The name of each shape, by which a draw remembers it."""
        return [" ".join(map(str, [self.key, *box])) for box in self.bounds.tolist()]

    @cached_property
    def panicles(self) -> list[Array]:
        """x, y and score of those within each shape's bounds."""
        own = np.column_stack([self.result.detections.centres, self.result.scores])
        found = np.vstack([own, np.reshape(self.result.beside or [], (-1, 3))]).astype(np.float32)
        found = found[np.argsort(found[:, 0])]
        starts, stops = np.searchsorted(found[:, 0], self.bounds[:, ::2].T)
        strips = (found[start:stop] for start, stop in zip(starts, stops, strict=True))
        return [
            strip[(strip[:, 1] >= top) & (strip[:, 1] < bottom)]
            for strip, (top, bottom) in zip(strips, self.bounds[:, 1::2].tolist(), strict=True)
        ]


@dataclass(frozen=True)
class Cells:
    """Parallel arrays. A square is always counted whole, and one that an outline cuts weighs by its `share`."""

    grids: dict[str, Grid]  # by area
    area: Array  # an index into `grids`
    picture: Array
    plot: Array
    boxes: Array  # [N, 4]
    share: Array
    size: Array  # the ground that it shows within its outline, in usual cells
    counted: Array
    scores: Array  # their sum

    def touching(self, pictures: Sequence[str], ground: Sequence[Any]) -> Array:
        """For each cell, whether it overlaps the `ground`: pairs of one of the `pictures` and a box in it."""
        touched, names = np.zeros(len(self.area), bool), np.array(pictures)
        for picture, box in ground:
            for number in np.flatnonzero(names == picture):
                own = slice(*np.searchsorted(self.picture, [number, number + 1]))
                touched[own] |= intersection(self.boxes[own], np.array(box)) > 0
        return touched


def lay_cells(pictures: Sequence[CountedPicture], earlier: Mapping[str, Grid]) -> Cells:
    """An area keeps its `earlier` grid, so that squares outlast the model that they were drawn with."""
    sides, grids, parts = _sides(pictures), dict[str, Grid](), []
    for number, picture in enumerate(pictures):
        side, columns = sides[picture.result.width, picture.result.height], []
        for own, (area, plot) in enumerate(zip(picture.areas, picture.outlines, strict=True)):
            box = picture.bounds[own].tolist()
            if area not in grids and min(box[2] - box[0], box[3] - box[1]) > 0:
                grids[area] = earlier.get(area) or grid_for(box, side)
                cells = _cells_of(box, grids[area], picture.panicles[own])
                columns.append(np.hstack([np.tile([own, len(grids) - 1, number, plot], (len(cells), 1)), cells]))
        if columns:
            table = np.vstack(columns)
            share, seen = _shares(picture, table[:, 0].astype(int), table[:, 4:8])
            size = seen * (table[:, 6:8] - table[:, 4:6]).prod(axis=1) / side**2
            parts.append(np.column_stack([table[:, 1:8], share, size, table[:, 8:]])[seen >= LEAST_SEEN])
    table = np.vstack([np.empty((0, 11)), *parts])
    area, picture_of, plot_of = table[:, :3].astype(int).T
    return Cells(grids, area, picture_of, plot_of, table[:, 3:7].astype(int), *table[:, 7:].T)


def _sides(pictures: Sequence[CountedPicture]) -> dict[tuple[int, int], float]:
    """One for all pictures of a size. It suits the ground that has panicles, which early flights have not."""
    by_size = defaultdict(list)
    for picture in pictures:
        by_size[picture.result.width, picture.result.height].append(picture)
    sides = {}
    for size, some in by_size.items():
        counts = np.array([len(found) for picture in some for found in picture.panicles])
        pixels = np.concatenate([(picture.bounds[:, 2:] - picture.bounds[:, :2]).prod(axis=1) for picture in some])
        each = counts / pixels.clip(1)
        has_headed = each >= HEADED * (counts @ each) / max(counts.sum(), 1)
        density = counts[has_headed].sum() / max(pixels[has_headed].sum(), 1)
        length = float(np.median([_length_in(picture.result) for picture in some]))
        side = math.sqrt(PANICLES_A_SQUARE / density) if density else math.inf
        sides[size] = min(max(side, SHORTEST_SIDE * length), LONGEST_SIDE * length)
    return sides


def _length_in(result: Count) -> float:
    return float(np.median(result.detections.sizes.max(axis=1))) if result.count else USUAL_LENGTH / result.scale


def grid_for(box: Sequence[int], side: float) -> Grid:
    width, height = box[2] - box[0], box[3] - box[1]
    fewer = max(round(min(width, height) / side), 1)
    more = max(round(width * height / side**2 / fewer), 1)
    return (more, fewer) if width >= height else (fewer, more)


def _cells_of(box: Sequence[int], grid: Grid, panicles: Array) -> Array:
    """A row for each: x1, y1, x2, y2, its count, and the sum of its scores."""
    xs, ys = (box[axis] + np.arange(grid[axis] + 1) * (box[axis + 2] - box[axis]) // grid[axis] for axis in (0, 1))
    cell = np.searchsorted(ys[1:], panicles[:, 1], "right") * grid[0] + np.searchsorted(xs[1:], panicles[:, 0], "right")
    row, column = np.divmod(np.arange(grid[0] * grid[1]), grid[0])
    sums = (np.bincount(cell, weights, len(row)) for weights in (None, panicles[:, 2]))
    return np.column_stack([xs[column], ys[row], xs[column + 1], ys[row + 1], *sums])


def _shares(picture: CountedPicture, shape_of: Array, boxes: Array) -> tuple[Array, Array]:
    """How much of each cell is within its outline, and how much of it is within that and no gap."""
    shapes, result = picture.shapes, picture.result
    is_cut = (shapely.area(shapes) < 0.999 * shapely.area(shapely.envelope(shapes)))[shape_of]
    if not (is_cut.any() or result.gaps):
        return np.ones(len(boxes)), np.ones(len(boxes))
    inside = shapely.box(*boxes.T)
    whole = shapely.area(inside)
    inside[is_cut] = shapely.intersection(inside[is_cut], shapes[shape_of[is_cut]])
    share = shapely.area(inside) / whole
    return share, seen_areas(inside, result) / whole if result.gaps else share
