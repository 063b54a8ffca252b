"""A label as its file gives it, and the rules that make it a box."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ricecount.detections import Detections

ROUNDING = 0.01  # labelling tools let a box pass the edge by this share of the image, which is clipped


class Row(NamedTuple):
    """One labelled shape, as its enclosing box. The numbers are NaN where the file gives no such shape."""

    place: str  # within its file, such as "line 3"
    text: str
    category: str = ""
    x1: float = math.nan
    y1: float = math.nan
    x2: float = math.nan
    y2: float = math.nan
    why: str = ""  # what is wrong with it, where its reader knows more than the rules do
    is_point: bool = False  # a click on a panicle, which gives no size

    @property
    def box(self) -> tuple[float, float, float, float]:
        return self.x1, self.y1, self.x2, self.y2

    @property
    def is_shape(self) -> bool:
        return math.isfinite(self.x1 + self.y1 + self.x2 + self.y2)


@dataclass(frozen=True)
class Annotation:
    """What one label file says about one photo."""

    file: Path
    rows: list[Row]
    image: str | None = None  # the photo's path as the file gives it; None if the two share their name
    in_pixels: bool = True  # otherwise in fractions of the image
    size: tuple[int, int] | None = None  # of the image that the labels were drawn on
    confirmed: bool = False

    @property
    def is_only_listed(self) -> bool:
        """Without shapes, in a file that may have been saved for other photos."""
        return not self.rows and self.image is not None

    def as_one_class(self) -> Annotation:
        """A row without a class stays a fault."""
        rows = [row if row.category in ("", "0") else row._replace(category="0") for row in self.rows]
        return replace(self, rows=rows)


class Rule(NamedTuple):
    field: str
    low: float
    high: float
    fault: str


# The validate stage turns these into expectations, so it and the readers refuse the same rows.
RULES = (
    Rule("is_shape", 1, 1, "expected a box or a polygon; in YOLO text, a class and then x y width height or corners"),
    Rule("known_class", 1, 1, "unknown class"),
    Rule("farthest", 0, 2, "far outside the image; in YOLO text, these must be fractions, not pixels"),
    Rule("overhang", 0, ROUNDING, "the box lies outside the image"),
    Rule("shortest_side", 1e-6, math.inf, "the box has no area"),
)


def enclosing(place: str, text: str, category: str, xs: Sequence[float], ys: Sequence[float]) -> Row:
    if not xs or not math.isfinite(sum(xs) + sum(ys)):
        return Row(place, text, category)
    return Row(place, text, category, min(xs), min(ys), max(xs), max(ys))


def point_at(place: str, category: str, x: float, y: float) -> Row:
    return Row(place, f"point {x:g},{y:g}", category, x, y, x, y, is_point=True)


def turned(row: Row, degrees: float) -> Row:
    """CVAT writes a rotated box as the upright one and an angle, whatever the format."""
    if not degrees:
        return row
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    x, y, across, down = (row.x1 + row.x2) / 2, (row.y1 + row.y2) / 2, (row.x2 - row.x1) / 2, (row.y2 - row.y1) / 2
    across, down = across * cos + down * sin, across * sin + down * cos
    return row._replace(x1=x - across, y1=y - down, x2=x + across, y2=y + down)


def ellipse_reach(across: float, down: float, degrees: float) -> complex:
    """From the centre of a turned ellipse with these radii to a corner of its enclosing box."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return complex(math.hypot(across * cos, down * sin), math.hypot(across * sin, down * cos))


def shapes_of(rows: Iterable[Row]) -> set[tuple[object, ...]]:
    """What the rows say, whatever their order and their places in a file."""
    return {(row.category, *row.box) for row in rows}


def count_repeats(rows: Sequence[Row]) -> int:
    return len(rows) - len({row.box for row in rows})


def joined(groups: Iterable[Sequence[Row]]) -> list[Row]:
    """One row for each group of pieces, such as the parts of a panicle on both sides of a leaf."""
    return [
        enclosing(*pieces[0][:3], [x for p in pieces for x in (p.x1, p.x2)], [y for p in pieces for y in (p.y1, p.y2)])
        for pieces in groups
    ]


def measure(row: Row) -> dict[str, float]:
    """The values that `RULES` bound, for a row in fractions. One that is no shape has only the first."""
    category, x1, y1, x2, y2 = row[2:7]
    if not math.isfinite(x1 + y1 + x2 + y2):
        return {"is_shape": 0}
    return {
        "is_shape": 1,
        "known_class": category == "0",
        "farthest": max(x2, y2, 0),
        "overhang": max(-x1, -y1, x2 - 1, y2 - 1, 0),
        "shortest_side": 1 if row.is_point else min(min(x2, 1) - max(x1, 0), min(y2, 1) - max(y1, 0)),
    }


def describe_fault(file: Path | str, row: Row, rule: Rule) -> str:
    return f"{file}, {row.place}: {row.why or rule.fault} (found {row.text[:70]!r})"


def find_faults(file: Path | str, rows: Sequence[Row]) -> list[str]:
    """The first rule that each row breaks."""
    faults = []
    for row in rows:
        values = measure(row)
        for rule in RULES:
            if not rule.low <= values[rule.field] <= rule.high:
                faults.append(describe_fault(file, row, rule))
                break
    return faults


def to_boxes(rows: Sequence[Row], width: int, height: int) -> Detections:
    """Repeated rows give one box. Points give boxes of no size."""
    found = Detections.certain(list(dict.fromkeys(row.box for row in rows))).scaled(width, height)
    return found if any(row.is_point for row in rows) else found.clipped(width, height)
