"""Label Studio's JSON: a task for each photo, with shapes in percentages of its sides."""

import cmath
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from ricecount.images.find import SUFFIXES
from ricecount.labels.rows import Annotation, Row, ellipse_reach, enclosing, shapes_of

REMARKS = ("choices", "textarea", "relation", "rating", "number", "taxonomy", "datetime")  # results that are no shapes


def is_task(content: Any) -> bool:
    return isinstance(content, dict) and isinstance(content.get("data"), dict) and "annotations" in content


def read_tasks(path: Path, tasks: list[dict[str, Any]]) -> list[Annotation]:
    """A task that was skipped, or has only a model's predictions, leaves its photo unlabelled."""
    annotations = []
    for number, task in enumerate(tasks, 1):
        place, made = f"task {task.get('id', number)}", [a for a in task["annotations"] if not a.get("was_cancelled")]
        if not (made := [each for each in made if each.get("ground_truth")] or made):
            continue
        rows, *others = (_rows(place, each["result"]) for each in made)
        if any(shapes_of(other) != shapes_of(rows) for other in others):
            why = "its annotations differ: delete all but one, or mark one as the ground truth"
            rows = [Row(place, f"{len(made)} annotations", why=why)]
        sized = next((result for result in made[0]["result"] if result.get("original_width")), None)
        size = (int(sized["original_width"]), int(sized["original_height"])) if sized else None
        annotations.append(Annotation(path, rows, _photo_of(task, place), in_pixels=False, size=size))
    return annotations


def _photo_of(task: dict[str, Any], place: str) -> str:
    """Its key is the project's own choice, and `image` in the templates."""
    texts = [value for value in task["data"].values() if isinstance(value, str)]
    photos = [text for text in texts if any(suffix in text.lower() for suffix in SUFFIXES)]
    if not (photo := task["data"].get("image") or (photos[0] if len(photos) == 1 else None)):
        raise ValueError(f"{place} does not name one photo")
    return str(photo)


def _rows(place: str, results: list[dict[str, Any]]) -> list[Row]:
    """A shape and its class are one result, or two that share an id."""
    regions = defaultdict(list)
    for number, result in enumerate(results):
        if result["type"] not in REMARKS:
            regions[result.get("id", number)].append(result)
    rows = []
    for number, parts in enumerate(regions.values(), 1):
        shape = max(parts, key=lambda part: part["type"] != "labels")
        kind, names = shape["type"].removesuffix("labels"), [n for p in parts for n in p["value"].get(p["type"], [])]
        aspect = shape.get("original_height", 1) / shape.get("original_width", 1)
        points = _points(kind, shape["value"], aspect)
        xs, ys = [point.real / 100 for point in points], [point.imag / aspect / 100 for point in points]
        text = f"{kind} " + " ".join(f"{100 * x:.1f}%,{100 * y:.1f}%" for x, y in zip(xs, ys, strict=True))
        row = enclosing(f"{place} region {number}", text.strip(), str(names[0]) if names else kind, xs, ys)
        rows.append(row._replace(is_point=kind == "keypoint"))
    return rows


def _points(kind: str, value: dict[str, Any], aspect: float) -> list[complex]:
    """In percentages of the width on both axes, so that angles are true."""
    if kind == "polygon":
        return [complex(x, y * aspect) for x, y in value["points"]]
    if kind == "keypoint":
        return [complex(value["x"], value["y"] * aspect)]
    if kind not in ("rectangle", "ellipse"):
        return []
    origin, degrees = complex(value["x"], value["y"] * aspect), value.get("rotation") or 0
    if kind == "ellipse":
        reach = ellipse_reach(value["radiusX"], value["radiusY"] * aspect, degrees)
        return [origin - reach, origin + reach]
    across, down = value["width"], 1j * value["height"] * aspect
    # A rectangle turns about its top left corner.
    return [origin + corner * cmath.rect(1, math.radians(degrees)) for corner in (0, across, down, across + down)]
