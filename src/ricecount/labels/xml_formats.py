"""Pascal VOC, CVAT's format for images, and the markers of ImageJ's Cell Counter."""

import math
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ricecount.detections import Detections
from ricecount.labels.rows import Annotation, Row, ellipse_reach, enclosing, joined, point_at, turned

VOC_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_xml(path: Path) -> tuple[str, list[Annotation]]:
    """The format and its annotations; none, for XML of another kind."""
    root = ElementTree.fromstring(path.read_text(encoding="utf-8-sig"))
    if root.tag == "annotation":
        return "voc", [_voc(path, root)]
    if root.tag == "annotations":
        return "cvat", [_cvat(path, image) for image in root.iterfind("image")]
    if root.tag == "CellCounter_Marker_File":
        return "cell-counter", [_cell_counter(path, root)]
    return "", []


def _cell_counter(path: Path, root: Element) -> Annotation:
    rows = list[Row]()
    for kind in root.iterfind("Marker_Data/Marker_Type"):
        category = kind.findtext("Name") or f"Type {kind.findtext('Type')}"
        for marker in kind.iterfind("Marker"):
            x, y = (_number(marker.findtext(f"Marker{axis}")) + 0.5 for axis in "XY")  # it numbers whole pixels
            rows.append(point_at(f"marker {len(rows) + 1}", category, x, y))
    image = root.findtext("Image_Properties/Image_Filename") or path.stem.removeprefix("CellCounter_")
    return Annotation(path, rows, image.strip().removeprefix("Counter Window - "))


def _voc(path: Path, root: Element) -> Annotation:
    rows = []
    for number, shape in enumerate(root.iterfind("object"), 1):
        corners = [shape.findtext(f"bndbox/{corner}", "").strip() for corner in VOC_CORNERS]
        values = [_number(corner) for corner in corners]
        category = shape.findtext("name", "").strip()
        row = enclosing(f"object {number}", " ".join(corners), category, values[::2], values[1::2])
        rows.append(turned(row, _number(shape.findtext("attributes/attribute[name='rotation']/value", "0"))))
    # The file name inside goes stale when photos are renamed, so the label file's own name is used.
    size = _size(root.findtext("size/width"), root.findtext("size/height"))
    return Annotation(path, rows, size=size, confirmed=root.get("verified") == "yes")


def _cvat(path: Path, image: Element) -> Annotation:
    name, pieces, clicks = image.attrib["name"], defaultdict(list), list[Row]()
    for number, shape in enumerate((shape for shape in image if shape.tag != "tag"), 1):
        points, category = _cvat_points(shape), shape.get("label", "")
        if shape.tag == "points":
            clicks += [point_at(f"{name} shape {number}", category, point.real, point.imag) for point in points]
            continue
        text = f"{shape.tag} " + " ".join(f"{point.real:g},{point.imag:g}" for point in points)
        row = enclosing(f"{name} shape {number}", text, category, [p.real for p in points], [p.imag for p in points])
        row = turned(row, _number(shape.get("rotation", "0"))) if shape.tag == "box" else row
        pieces[category, shape.get("group_id", f"alone {number}")].append(row)
    return Annotation(path, joined(pieces.values()) + clicks, name, size=_size(image.get("width"), image.get("height")))


def _cvat_points(shape: Element) -> list[complex]:
    def point(x: str, y: str) -> complex:
        return complex(_number(shape.get(x)), _number(shape.get(y)))

    if shape.tag == "box":
        return [point("xtl", "ytl"), point("xbr", "ybr")]
    if shape.tag == "ellipse":
        reach = ellipse_reach(_number(shape.get("rx")), _number(shape.get("ry")), _number(shape.get("rotation", "0")))
        return [point("cx", "cy") - reach, point("cx", "cy") + reach]
    if shape.tag == "mask":
        return [point("left", "top"), point("left", "top") + point("width", "height")]
    if shape.tag in ("polygon", "points"):
        return [complex(*map(_number, pair.split(","))) for pair in shape.attrib["points"].split(";")]
    return []


def _number(text: str | None) -> float:
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return math.nan


def _size(width: str | None, height: str | None) -> tuple[int, int] | None:
    """Tools that fail to read a photo write a size of zero."""
    return (int(_number(width)), int(_number(height))) if _number(width) > 0 and _number(height) > 0 else None


def write_voc(path: Path, image: str, labels: Detections, width: int, height: int, category: str) -> None:
    def add(parent: Element, **children: object) -> None:
        for tag, value in children.items():
            SubElement(parent, tag).text = str(value)

    root = Element("annotation")
    add(root, filename=image)
    add(SubElement(root, "size"), width=width, height=height, depth=3)
    for x1, y1, x2, y2 in labels.boxes.round().astype(int).tolist():
        shape = SubElement(root, "object")
        add(shape, name=category, pose="Unspecified", truncated=0, difficult=0)
        add(SubElement(shape, "bndbox"), xmin=x1, ymin=y1, xmax=x2, ymax=y2)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8")
