"""YOLO text: one line a shape, in fractions of the image as it is displayed.

A box is `class x y width height`. Polygons and rotated boxes are `class x y x y ...`.
"""

from functools import cache
from pathlib import Path

import numpy as np

from ricecount.detections import Detections
from ricecount.errors import LabelError
from ricecount.labels.rows import Row, enclosing, find_faults, to_boxes

CLASS_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels", "data.yaml", "dataset.yaml")


def read_rows(path: Path) -> list[Row]:
    return [_parse(f"line {number}", text) for number, text in enumerate(_lines(path), 1) if text]


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines()]


def _parse(place: str, text: str) -> Row:
    try:
        number, *values = map(float, text.replace(";", " ").replace(",", ".").split())
    except ValueError:
        return Row(place, text)
    category = f"{number:g}"
    if len(values) == 4:
        x, y, width, height = values
        return Row(place, text, category, x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    if len(values) >= 6 and len(values) % 2 == 0:
        return enclosing(place, text, category, values[::2], values[1::2])
    return Row(place, text, category)


def read_labels(path: Path, width: int, height: int) -> Detections:
    rows = read_rows(path)
    if faults := find_faults(path, rows):
        raise LabelError(faults[0])
    return to_boxes(rows, width, height)


def write_labels(path: Path, labels: Detections, width: int, height: int) -> None:
    fractions = np.hstack([labels.centres, labels.sizes]) / (width, height, width, height)
    path.write_text("".join(f"0 {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for x, y, w, h in fractions.tolist()))


class ClassNames:
    """Names by class number, from the list nearest above a label file."""

    def __init__(self, root: Path) -> None:
        self.root, self.within = root, cache(self._within)

    def _within(self, folder: Path) -> dict[str, str]:
        for path in (folder / name for name in CLASS_LISTS):
            if path.is_file() and (names := _read_names(path)):
                return {str(number): str(name) for number, name in names.items()}
        return {} if folder == self.root else self.within(folder.parent)


def _read_names(path: Path) -> dict[int, str]:
    if path.suffix != ".yaml":
        return dict(enumerate(filter(None, _lines(path))))
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        names = YAML(typ="safe").load(path).get("names", [])
        return names if isinstance(names, dict) else dict(enumerate(names))
    except (YAMLError, AttributeError, TypeError) as error:
        raise LabelError(f"{path}: cannot read the class names: {error}") from None
