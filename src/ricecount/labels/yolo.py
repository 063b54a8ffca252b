"""YOLO text: one line a shape, in fractions of the image as it is displayed.

A box is `class x y width height`. Polygons and rotated boxes are `class x y x y ...`.
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ricecount.detections import Detections
from ricecount.errors import LabelError
from ricecount.labels.rows import ROUNDING, Row, enclosing, find_faults, to_boxes
from ricecount.labels.text import NOT_UTF8, read_text

CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "data.yaml", "dataset.yaml")
LONG_SIDE = 0.1  # of the image


def read_rows(path: Path) -> list[Row]:
    try:
        lines = _lines(path)
    except LabelError:
        return [Row("as a whole", "other bytes", why=NOT_UTF8)]
    parsed = [(f"line {number}", text, _numbers(text)) for number, text in enumerate(lines, 1) if text]
    are_boxes = _are_boxes_with_extras([numbers[1:] for _, _, numbers in parsed if len(numbers) > 6])
    return [_row(*line, are_boxes) for line in parsed]


def is_label_file(path: Path) -> bool:
    """By its first row, a class and fractions. Other text files are notes, lists and logs."""
    return path.suffix.lower() == ".txt" and any(row.category and not row.x2 > 2 for row in read_rows(path)[:1])


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path).splitlines()]


def _numbers(text: str) -> list[float]:
    try:
        return list(map(float, text.replace(";", " ").replace(",", ".").split()))
    except ValueError:
        return []


def _row(place: str, text: str, numbers: list[float], are_boxes: bool) -> Row:
    if len(numbers) < 5 or not numbers[0].is_integer():
        return Row(place, text)
    category, values = f"{numbers[0]:g}", numbers[1:]
    if len(values) == 4:
        x, y, width, height = values
        return Row(place, text, category, x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    if are_boxes:
        why = f"a box with {len(values) - 4} more values, such as keypoints or a score and a track: export boxes alone"
        return Row(place, text, category, why=why)
    if len(values) % 2:
        return Row(place, text, category, why="one value too many, such as a model's score or a track's id: remove it")
    return enclosing(place, text, category, values[::2], values[1::2])


def _are_boxes_with_extras(rows: list[list[float]]) -> bool:
    """Whether long rows begin with x y width height. As a polygon's second corner, a size lies far from the first."""

    def begins_with_a_box(values: list[float]) -> bool:
        x, y, width, height = values[:4]
        fits = all(0 < size / 2 <= min(centre, 1 - centre) + ROUNDING for centre, size in ((x, width), (y, height)))
        is_far = math.dist((x, y), (width, height)) > LONG_SIDE and (x > 1.5 * width or y > 1.5 * height)
        # In a rotated box, opposite corners have the same middle.
        skew = [values[i] - values[i + 2] + values[i + 4] - values[i + 6] for i in (0, 1) if len(values) == 8]
        return fits and is_far and not (skew and math.hypot(*skew) < ROUNDING)

    return len(set(map(len, rows))) == 1 and sum(map(begins_with_a_box, rows)) > len(rows) / 2


def read_labels(path: Path, width: int, height: int) -> Detections:
    rows = read_rows(path)
    if faults := find_faults(path, rows):
        raise LabelError(faults[0])
    return to_boxes(rows, width, height)


def write_labels(path: Path, labels: Detections, width: int, height: int) -> None:
    fractions = np.hstack([labels.centres, labels.sizes]) / (width, height, width, height)
    path.write_text("".join(f"0 {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for x, y, w, h in fractions.tolist()))


class ClassList(NamedTuple):
    path: Path
    names: dict[str, str]  # by class number


class ClassLists:
    """Finds the list nearest above a label file."""

    def __init__(self, root: Path) -> None:
        self.root, self.nearest = root, cache(self._nearest)

    def _nearest(self, folder: Path) -> ClassList | None:
        for path in (folder / name for name in CLASS_LISTS):
            if path.is_file() and (names := _read_names(path)):
                return ClassList(path, {str(number): str(name) for number, name in names.items()})
        return None if folder == self.root else self.nearest(folder.parent)


def _read_names(path: Path) -> dict[int, str]:
    if path.suffix != ".yaml":
        return dict(enumerate(filter(None, _lines(path))))
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        names = YAML(typ="safe").load(read_text(path)).get("names", [])
        return names if isinstance(names, dict) else dict(enumerate(names))
    except (YAMLError, AttributeError, TypeError) as error:
        raise LabelError(f"{path}: cannot read the class names: {error}") from None
