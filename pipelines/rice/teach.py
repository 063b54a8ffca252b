"""The teacher's boxes for the marked views and the unlabelled rice, kept in labels/teacher.jsonl."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from marks import PANICLE, View, read_mask, read_views
from scenes import Scene, ellipses
from sources import FOLDER, HERE, length_in, name_of, photos

from ricecount.counting.counter import Counter
from ricecount.detections import Array, Detections
from ricecount.images.photo import Photo
from ricecount.images.windows import Window
from ricecount.overlap import iob, iou
from ricecount.training.teaching import label

LABELS = HERE / "labels" / "teacher.jsonl"
WINDOW = 544  # attention's cost grows with the square of a window's area
LENGTH = 56  # of a typical panicle, as the teacher sees it
LARGEST_SCALE = 2.15  # the 224 px views have no more to show
ZOOMS = (0.9, 1.05, 0.8, 1.2)  # of the working scale, one a pass
LONGEST_SIDE = 16  # panicle lengths: of a larger picture only the middle is labelled
EVERY = 3  # of the unmarked views, as neighbouring dates look alike

COUNTED, SUPPORTED, ADDED = 0.29, 0.15, 0.55  # scores: to be a label, to keep a mark, and to join the marks
COUNTED_APART = 0.4  # in the close photos at heading, where panicles stand apart and so score higher
LEAST_MASK_SHARE = 0.04  # of a box; with less, the people who drew the mask saw no panicle there


def teach(teacher: Counter) -> None:
    teacher = replace(teacher, window=WINDOW)
    marked = read_views("train") + read_views("tune")
    done = {view.photo for view in marked}
    stages = [photo for photo in photos("rice-stages") if photo not in done and "jointing" not in photo.parent.name]
    frames = [photo for photo in photos("rice-masks") if photo not in done]
    views = [*map(_middle_of, photos("rice-unlabelled") + frames + stages[::EVERY]), *marked]
    LABELS.parent.mkdir(exist_ok=True)
    with LABELS.open("w") as file:
        for view in views:
            scale = min(LENGTH / length_in(view.photo), LARGEST_SCALE)
            zooms = ZOOMS if "rice-unlabelled" in view.photo.parts else ZOOMS[:2]
            found = label(teacher, view.pixels(), [scale * zoom for zoom in zooms]).above(SUPPORTED)
            region = [view.region.x, view.region.y, view.region.width, view.region.height]
            row = {
                "photo": name_of(view.photo),
                "region": region,
                "boxes": found.boxes.astype(float).round(1).tolist(),
                "scores": found.scores.astype(float).round(2).tolist(),
            }
            print(json.dumps(row, separators=(",", ":")), file=file, flush=True)


def _middle_of(path: Path) -> View:
    photo, longest = Photo.open(path), round(LONGEST_SIDE * length_in(path))
    width, height = min(photo.width, longest), min(photo.height, longest)
    return View(path, Window((photo.width - width) // 2, (photo.height - height) // 2, width, height), [])


@dataclass(frozen=True)
class Taught:
    view: View
    found: Detections
    is_marked: bool

    def scene(self) -> Scene:
        found = self.found[self._on_mask(self.found)]
        if not self.is_marked:
            labels = found.above(COUNTED_APART if self.view.photo.parent.name == "heading" else COUNTED)
            return Scene.boxed(self.view.name, self.view.pixels(), labels, length_in(self.view.photo))
        # Marks that the teacher sees nothing near go, and panicles that it is sure of and that have no mark come.
        marks = self.view.scene()
        ours, theirs = marks.labels.boxes[:, None], found.boxes[None]
        stays = (iou(ours, theirs) > 0.2).any(axis=1)
        is_new = ~((iob(ours, theirs) > 0.6) | (iou(ours, theirs) > 0.25))[stays].any(axis=0)
        kept = [outline for outline, keep in zip(marks.outlines, stays, strict=True) if keep]
        return replace(marks, outlines=kept + ellipses(found[is_new].above(ADDED)))

    def _on_mask(self, found: Detections) -> Array:
        mask = read_mask(self.view.photo)
        if mask is None:
            return np.ones(len(found), bool)
        panicles = mask[self.view.region.slices] == PANICLE
        spans = found.boxes.round().astype(int)
        return np.array([panicles[y1:y2, x1:x2].mean() > LEAST_MASK_SHARE for x1, y1, x2, y2 in spans], bool)


def read_taught() -> list[Taught]:
    marked = {view.name: view for view in read_views("train") + read_views("tune")}
    taught = []
    for row in map(json.loads, LABELS.read_text().splitlines()):
        view = View(FOLDER / row["photo"], Window(*row["region"]), [])
        found = Detections(Detections.certain(row["boxes"]).boxes, np.array(row["scores"], np.float32))
        taught.append(Taught(marked.get(view.name, view), found, view.name in marked))
    return taught
