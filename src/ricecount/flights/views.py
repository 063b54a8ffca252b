"""The few views in which each plot is counted. A view is one photo that holds the plot, or pieces from several."""

import heapq
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ricecount.flights.sights import STEEPEST, WHOLE, Sights

FROM_ABOVE = 20  # degrees: all views within this are good, so those are taken that need the fewest photos
SMALLEST_PIECE = 0.002  # of a plot
SMALLEST_OUTLINE = 100  # square pixels
IN_USE = 1.5  # a photo that is decoded anyway is preferred, unless another adds so many times as much


@dataclass(frozen=True, eq=False, slots=True)
class Piece:
    photo: int
    outline: str  # in its pixels, in hexadecimal WKB
    area_m2: float
    angle: float  # degrees from straight down, at its centre
    gsd_mm: float


@dataclass(frozen=True, eq=False, slots=True)
class View:
    pieces: tuple[Piece, ...]  # the largest is first
    is_whole: bool

    @property
    def area_m2(self) -> float:
        return sum(piece.area_m2 for piece in self.pieces)

    @property
    def angle(self) -> float:
        return sum(piece.angle * piece.area_m2 for piece in self.pieces) / self.area_m2

    @property
    def photos(self) -> set[int]:
        return {piece.photo for piece in self.pieces}


class Views:
    def __init__(self, sights: Sights, wanted: int) -> None:
        """`wanted` is the number of views of each plot."""
        self.sights, self.canopy = sights, sights.canopy
        self._holding = [sights.holding(plot) if len(near) else {} for plot, near in enumerate(sights.near)]
        self._in_use = _few_photos(self._holding, wanted)

    def best(self, plot: int, without: Set[int], only_whole: bool) -> View | None:
        """Of those that have none of the photos `without`."""
        angles = self._holding[plot]

        def rank(photo: int) -> tuple[bool, float]:
            return not (photo in self._in_use and angles[photo] <= FROM_ABOVE), angles[photo]

        for photo in sorted((photo for photo in angles if photo not in without), key=rank):
            if piece := self._piece(photo, plot, self.canopy.shapes[plot]):
                return View((piece,), True)
        left = [photo for photo in self.sights.near[plot].tolist() if photo not in without]
        return None if only_whole or not left else self._put_together(plot, left)

    def take(self, view: View) -> None:
        """Says that it will be counted."""
        self._in_use |= view.photos

    def _put_together(self, plot: int, photos: list[int]) -> View | None:
        """The largest pieces first, as a panicle on a seam may be counted on both sides of it or on neither."""
        rest, taken = self.canopy.shapes[plot], dict[int, Any]()
        least, numbers = SMALLEST_PIECE * rest.area, np.array(photos)
        places, heights = np.split(self.sights.positions[numbers] - (0, 0, self.canopy.centres[plot, 2]), [2], axis=1)
        for steepest in (WHOLE, STEEPEST):
            is_near = shapely.distance(shapely.points(places), rest) < heights[:, 0] * np.tan(np.radians(steepest))
            footprints = {photo: self.sights.footprint(photo, plot, steepest) for photo in numbers[is_near].tolist()}
            while footprints:
                parts = zip(footprints, _polygons(shapely.intersection(rest, [*footprints.values()])), strict=True)
                # No photo is decoded for a sliver, but one that has a piece may have it too.
                shown = {photo: part for photo, part in parts if part.area > (0 if photo in taken else least)}
                if not shown:
                    break
                photo = max(shown, key=lambda photo: self._worth(photo, plot, shown[photo]))
                taken[photo] = shapely.union_all([taken.get(photo), shown[photo]])
                rest = _polygons(rest.difference(footprints[photo]))
                footprints = {other: footprints[other] for other in shown if other != photo}
        pieces = [piece for photo, shape in taken.items() if (piece := self._piece(photo, plot, shape))]
        return View(tuple(sorted(pieces, key=lambda piece: -piece.area_m2)), False) if pieces else None

    def _worth(self, photo: int, plot: int, shape: Any) -> float:
        from_above = np.cos(np.radians(self._angle(photo, plot, shape))) ** 2
        return float(shape.area * from_above * (IN_USE if photo in self._in_use else 1))

    def _angle(self, photo: int, plot: int, shape: Any) -> float:
        return float(self.sights.angles(photo, self.canopy.lifted(plot, shapely.get_coordinates(shape.centroid)))[0])

    def _piece(self, photo: int, plot: int, shape: Any) -> Piece | None:
        outline, area = self.sights.in_pixels(photo, plot, shape), self.canopy.area_m2(shape)
        if outline.area < SMALLEST_OUTLINE:
            return None
        return Piece(photo, outline.wkb_hex, area, self._angle(photo, plot, shape), 1000 * (area / outline.area) ** 0.5)


def _few_photos(holding: list[dict[int, float]], wanted: int) -> set[int]:
    """Photos that give each plot its views from above, by greedy set cover: decoding costs more than a plot does."""
    worth: dict[int, dict[int, float]] = {}
    for plot, angles in enumerate(holding):
        for photo, angle in angles.items():
            if angle <= FROM_ABOVE:
                worth.setdefault(photo, {})[plot] = 1 - (angle / FROM_ABOVE) ** 2 / 2
    lacking, chosen = [wanted] * len(holding), set()
    queue = sorted((-sum(plots.values()), photo) for photo, plots in worth.items())
    while queue:
        earlier, photo = heapq.heappop(queue)
        gain = sum(value for plot, value in worth[photo].items() if lacking[plot] > 0)
        if gain >= -earlier - 1e-9:
            chosen.add(photo)
            for plot in worth[photo]:
                lacking[plot] -= 1
        elif gain:
            heapq.heappush(queue, (-gain, photo))
    return chosen


def _polygons(shapes: Any) -> Any:
    """Without the lines and points where two shapes only touch."""
    return shapely.buffer(shapes, 0)
