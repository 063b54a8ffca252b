"""COCO and LabelMe, and which format a JSON file has."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ricecount.detections import Detections
from ricecount.labels.label_studio import is_task, read_tasks
from ricecount.labels.rows import Annotation, Row, enclosing, joined, point_at, turned


def read_json(path: Path) -> tuple[str, list[Annotation]]:
    """The format and its annotations; none, for JSON of another kind."""
    content = json.loads(path.read_bytes())
    if isinstance(content, dict) and {"images", "annotations"} <= content.keys():
        return "coco", _coco(path, content)
    if isinstance(content, dict) and "shapes" in content:
        return "labelme", [_labelme(path, content)]
    tasks = content if isinstance(content, list) else [content]
    return ("label-studio", read_tasks(path, tasks)) if all(map(is_task, tasks)) else ("", [])


def _coco(path: Path, content: dict[str, Any]) -> list[Annotation]:
    names = {str(category["id"]): str(category["name"]) for category in content.get("categories", [])}
    rows: dict[str, list[Row]] = {str(image["id"]): [] for image in content["images"]}
    if len(rows) < len(content["images"]):
        raise ValueError("two images have the same id")
    for number, shape in enumerate(content["annotations"], 1):
        place, category = f"annotation {shape.get('id', number)}", str(shape.get("category_id", ""))
        category = names.get(category, category)
        if str(shape["image_id"]) not in rows:
            raise ValueError(f"{place} is for image {shape['image_id']!r}, which is not listed")
        # CVAT, which adds attributes to each shape, calls every mask a crowd.
        if shape.get("iscrowd") and "attributes" not in shape:
            row = Row(place, "iscrowd", category, why="a crowd has an unknown number of panicles: label each one")
        elif shape.get("bbox"):
            x, y, width, height = map(float, shape["bbox"])
            row = Row(place, str(shape["bbox"]), category, x, y, x + width, y + height)
            row = turned(row, float((shape.get("attributes") or {}).get("rotation", 0)))
        elif isinstance(shape["segmentation"], dict):
            row = Row(place, "a mask", category, why="a mask needs its bbox: export the labels with boxes")
        else:
            values = [float(value) for polygon in shape["segmentation"] for value in polygon]
            row = enclosing(place, str(values), category, values[::2], values[1::2])
        rows[str(shape["image_id"])].append(row)
    return [
        Annotation(path, rows[str(image["id"])], str(image["file_name"]), size=_size(image, "width", "height"))
        for image in content["images"]
    ]


def _labelme(path: Path, content: dict[str, Any]) -> Annotation:
    pieces, clicks = defaultdict(list), list[Row]()
    for number, shape in enumerate(content["shapes"], 1):
        kind, points = shape.get("shape_type") or "polygon", [(float(x), float(y)) for x, y in shape["points"]]
        text, category, group = f"{kind} {points}", str(shape["label"]).strip(), shape.get("group_id")
        if kind in ("point", "points"):
            clicks += [point_at(f"shape {number}", category, x, y) for x, y in points]
            continue
        if kind == "circle":
            (x, y), radius = points[0], math.dist(*points)
            points = [(x - radius, y - radius), (x + radius, y + radius)]
        elif kind in ("line", "linestrip"):
            points = []
        row = enclosing(f"shape {number}", text, category, [x for x, _ in points], [y for _, y in points])
        pieces[category, f"alone {number}" if group is None else group].append(row)
    return Annotation(path, joined(pieces.values()) + clicks, size=_size(content, "imageWidth", "imageHeight"))


def _size(entry: dict[str, Any], width: str, height: str) -> tuple[int, int] | None:
    return (int(entry[width]), int(entry[height])) if entry.get(width) and entry.get(height) else None


def write_coco(path: Path, photos: Iterable[tuple[str, Detections, int, int]], category: str) -> None:
    """`photos` gives each one's path, boxes, width and height."""
    images, shapes = [], list[dict[str, Any]]()
    for number, (name, labels, width, height) in enumerate(photos, 1):
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for x1, y1, x2, y2 in labels.boxes.tolist():
            box = [round(value, 1) for value in (x1, y1, x2 - x1, y2 - y1)]
            fixed = {"category_id": 1, "iscrowd": 0, "segmentation": []}
            shapes.append({"id": len(shapes) + 1, "image_id": number, "bbox": box, "area": box[2] * box[3], **fixed})
    categories = [{"id": 1, "name": category, "supercategory": ""}]
    path.write_text(
        json.dumps({"info": {}, "licenses": [], "images": images, "annotations": shapes, "categories": categories})
    )
