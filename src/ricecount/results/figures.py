"""What the report shows of the pictures. It is stored, so that the report can be written again without them."""

import base64
import json
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ricecount.cores import map_in_threads
from ricecount.detections import Array
from ricecount.errors import ImageError
from ricecount.fields.rows import Row, is_covered

# Makes a JPEG of a plot, given the most pixels that its longer side may have. It may raise `ImageError`.
PlotView = Callable[[int], bytes]

ALL_PICTURES = 4500  # pixels: the side of a square that they would fill, which keeps the report near 10 MB
SMALLEST_PICTURE, LARGEST_PICTURE = 100, 900
MOST_CELLS = 200_000  # of all heat maps together


@dataclass(frozen=True)
class Figures:
    pictures: dict[str, tuple[str | None, str]] = field(default_factory=dict)  # by plot: a date, and a JPEG in base64
    outlines: dict[str, str] = field(default_factory=dict)  # by plot, as WKB, with x to the east and y to the south
    densities: dict[str, list[list[float]]] = field(default_factory=dict)  # by the name of a mosaic without plots

    @classmethod
    def of(
        cls,
        rows: Sequence[Row],
        views: Mapping[int, PlotView],
        outlines: Mapping[str, Any],
        densities: Mapping[str, Array],
    ) -> Figures:
        """`views` are by the numbers of the rows. Each plot is shown once: whole, unflagged and at its fullest."""
        numbers = defaultdict(list)
        for number in sorted(views, key=lambda number: _merit(rows[number]), reverse=True):
            numbers[rows[number]["plot"]].append(number)
        longest = round(min(max(ALL_PICTURES / math.sqrt(len(numbers) or 1), SMALLEST_PICTURE), LARGEST_PICTURE))

        def picture_of(plot: str) -> tuple[str | None, str] | None:
            for number in numbers[plot]:
                with suppress(ImageError):  # an earlier flight's photos need not be there
                    return rows[number].get("date"), base64.b64encode(views[number](longest)).decode()
            return None

        made = zip(numbers, map_in_threads(picture_of, numbers), strict=True)
        step = math.ceil(math.sqrt(sum(grid.size for grid in densities.values()) / MOST_CELLS))
        return cls(
            {plot: picture for plot, picture in made if picture},
            {plot: shape.wkb_hex for plot, shape in outlines.items()},
            {name: _coarser(grid, step).round(1).tolist() for name, grid in densities.items()},
        )

    @classmethod
    def read(cls, path: Path) -> Figures:
        """Empty if it is missing or damaged: the next count makes it again."""
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(path.read_bytes()))
        return cls()

    def encode(self) -> bytes:
        return json.dumps(vars(self)).encode()


def _merit(row: Row) -> tuple[bool, bool, float]:
    return is_covered(row), not row["flags"], row["per_m2"] or row["count"] or 0


def _coarser(grid: Array, step: int) -> Array:
    """The means of squares of `step` cells a side, NaN where none is known."""
    padded = np.pad(grid, [(0, -side % step) for side in grid.shape], constant_values=np.nan)
    squares = np.ma.masked_invalid(padded.reshape(len(padded) // step, step, -1, step))
    return np.asarray(squares.mean(axis=(1, 3)).filled(np.nan))
