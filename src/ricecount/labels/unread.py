"""Files among labels that are not read: what they are, and which export to choose instead."""

import re
from pathlib import Path

from ricecount.labels.yolo import CLASS_LISTS

CONVERT = "convert it to COCO, Pascal VOC or YOLO"
# By suffix, a pattern that the file's start holds, its format, and what to do.
KNOWN = (
    (".json .csv", r"_via_|shape_attributes", "from VIA", "export the annotations as COCO"),
    (".xml", r"<track\b", "CVAT for video", "export as CVAT for images"),
    (".json .csv", r"(rectangle|polygon)labels", "Label Studio's JSON-MIN or CSV", "export as JSON or COCO"),
    (".json", r'"geometryType"', "from Supervisely", "export as COCO or YOLO"),
    (".json", r'"coordinates"\s*:\s*\{', "CreateML", "export as COCO or YOLO"),
    (".json", r'(?s)"categories".*"items"', "Datumaro", "export as COCO or CVAT for images"),
    (".json", r'(?s)\A\s*\[.*"image_id"', "a model's results in COCO's form", "export labels with their `images`"),
    (".csv .tsv", r"(?i)\A.*\b(x_?min|x1|xtl|bbox\w*)\b", "a table of boxes", CONVERT),
    (".ndjson .jsonl", r'"data_row"', "from Labelbox", CONVERT),
    (".roi", "", "an ImageJ selection", CONVERT),
    (".tfrecord", "", "a TFRecord", "export as COCO or YOLO"),
)
OTHER_SUFFIXES = (".txt", ".xml", ".json", ".csv", ".tsv", ".geojson", ".ndjson", ".jsonl", ".mat", ".npy", ".zip")
# Exports come with these, and they hold no labels.
_COMPANION = re.compile(
    r"(readme|licen[cs]e|credit).*|(train|val|test)\w*\.txt|notes\.json|(photos|left-out|squares)\.csv|.*\.aux\.xml",
    re.I,
)
START = 200_000  # bytes


def describe_unread(name: str, path: Path) -> str | None:
    """None for a file that cannot hold labels."""
    suffix = path.suffix.lower()
    if path.name in CLASS_LISTS or _COMPANION.fullmatch(path.name):
        return None
    if known := [entry for entry in KNOWN if suffix in entry[0].split()]:
        with path.open("rb") as file:
            start = file.read(START)
        for _, sign, what, advice in known:
            if re.search(sign.encode(), start):
                return f"{name} is {what}, which is not read: {advice}"
    return name if suffix in OTHER_SUFFIXES else None
