"""A model's boxes as labels for people to correct, and how to recognise those that nobody did."""

import json
import shutil
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
from platformdirs import user_data_path

from ricecount.cores import map_in_threads
from ricecount.detections import Detections
from ricecount.digest import digest_of
from ricecount.images.find import PRELABELS_RECORD, short_names
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.labels.json_formats import write_coco
from ricecount.labels.xml_formats import write_voc
from ricecount.labels.yolo import write_labels
from ricecount.overlap import touching_pairs

Format = Literal["yolo", "voc", "coco"]

CATEGORY = "panicle"
UNMOVED = 1.5  # pixels; tools round what they load and save


def write_prelabels(folder: Path, found: Mapping[Path, Detections], label_format: Format) -> None:
    """Writes copies of the photos with their labels beside them. The folder appears whole or not at all."""
    partial, names = folder.with_name(f".{folder.name}.partial"), short_names(found)
    shutil.rmtree(partial, ignore_errors=True)
    stems = [str(name.with_suffix("")).casefold() for name in names.values()]
    stems_differ = len(set(stems)) == len(stems)  # a.jpg and a.png would share a label file

    def write(source: Path) -> tuple[str, tuple[str, Detections, int, int]]:
        photo, name = Photo.open(source), names[source]
        image = partial / (name.with_suffix(".jpg") if stems_differ else f"{name}.jpg")
        image.parent.mkdir(parents=True, exist_ok=True)
        # Not every tool opens HEIC or honours EXIF rotation.
        data = photo.upright_jpeg or encode_jpeg(photo.pixels())
        image.write_bytes(data)
        labels = found[source][found[source].sizes.min(axis=1) > 1]  # a thinner box would round to nothing
        if label_format == "yolo":
            write_labels(image.with_suffix(".txt"), labels, photo.width, photo.height)
            (image.parent / "classes.txt").write_text(f"{CATEGORY}\n")
        elif label_format == "voc":
            write_voc(image.with_suffix(".xml"), image.name, labels, photo.width, photo.height, CATEGORY)
        return digest_of(data), (image.relative_to(partial).as_posix(), labels, photo.width, photo.height)

    written = list(map_in_threads(write, found))
    if label_format == "coco":
        write_coco(partial / "annotations.json", (entry for _, entry in written), CATEGORY)
    record = json.dumps({digest: entry[1].boxes.astype(float).round(1).tolist() for digest, entry in written})
    _kept_records().mkdir(parents=True, exist_ok=True)
    for path in (partial / PRELABELS_RECORD, _kept_records() / digest_of(record.encode())):
        path.write_text(record)
    partial.rename(folder)


class Prelabels:
    """The records in a source, and those kept on this machine, since a tool's export leaves the record behind."""

    def __init__(self, source: Path) -> None:
        self._boxes = defaultdict(list)
        for path in (*source.rglob(PRELABELS_RECORD), *_kept_records().glob("*")):
            for digest, boxes in json.loads(path.read_bytes()).items():
                self._boxes[digest].append(Detections.certain(boxes))

    def unchanged(self, digest: str, labels: Detections) -> bool:
        return any(_same_boxes(made, labels) for made in self._boxes.get(digest, []))


def _same_boxes(made: Detections, labels: Detections) -> bool:
    boxes = np.vstack([made.boxes, labels.boxes])
    a, b = touching_pairs(boxes)
    twins = ((a < len(made)) != (b < len(made))) & (np.abs(boxes[a] - boxes[b]) <= UNMOVED).all(axis=1)
    return len(made) == len(labels) and len(np.union1d(a[twins], b[twins])) == len(boxes)


def _kept_records() -> Path:
    return user_data_path("ricecount") / "prelabels"
