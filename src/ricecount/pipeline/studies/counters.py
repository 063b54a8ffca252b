"""The counters study, on simulated rice, which has masks: PanicleDetect, a count of components, and ours."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import Field, PositiveInt

from ricecount.bundle import Bundle
from ricecount.counting.counter import Counter
from ricecount.datasets.crop import Cropping, choose_geometry, tiles
from ricecount.datasets.paddy.field import Field as Paddy
from ricecount.datasets.simulate import CREDIT, simulate
from ricecount.detections import Array, Detections
from ricecount.evaluation.measures import count_measures, measure
from ricecount.evaluation.run import try_on
from ricecount.evaluation.tune import SCORES
from ricecount.images.photo import Photo
from ricecount.images.windows import Window
from ricecount.labels.folder import find_labelled, write_labelled
from ricecount.pipeline import export, train
from ricecount.pipeline.files import write_json
from ricecount.pipeline.params import Model, Params, read_settings
from ricecount.pipeline.prepared import Summary
from ricecount.pipeline.studies.merges import iob_with_bou
from ricecount.pipeline.studies.study import Row, Study
from ricecount.workspace import Workspace

# PanicleDetect reduces tiles of 1056 pixels, 756 apart, to 416. The frames are drawn at that reduced size.
TILE, STRIDE = 416, round(756 * 416 / 1056)
SIDE = TILE + 2 * STRIDE
PARTS = ("train", "val", "test")
FILLS = (9, 13, 17, 21, 25, 33, 45)  # pixels: a segmenter's superpixels span the gaps between grains
SPECKS = (0, 400, 1000, 2000)  # pixels: and it leaves out the smallest pieces


class Counters(Study):
    frames: tuple[PositiveInt, PositiveInt, PositiveInt] = Field(description="To train, validate and test on")
    budget: dict[str, Any]
    trained: dict[str, Model]


@dataclass(frozen=True)
class _OwnData(Workspace):
    @property
    def prepared(self) -> Path:
        return self.root / "prepared" / self.area


def run(workspace: Workspace, params: Params, stage: str, *names: str) -> None:
    study, own = read_settings(Path("params.yaml"), Counters), _OwnData(workspace.root, "counters")
    changes = {
        "train": study.budget,
        "models": study.trained,
        "augment": params.augment.model_copy(update={"copies": 0}),
    }
    if stage == "prepare":
        _prepare(own, study)
    elif stage == "train":
        train.run(own, params.model_copy(update=changes), *names)
        export.run(own, params, *names)
    else:
        study.publish(workspace, _compare(own, study))


def component_areas(mask: Array) -> Array:
    for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
        mask = cv2.morphologyEx(mask.astype(np.uint8), operation, np.ones((5, 5), np.uint8))
    return np.asarray(cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA])


def count_components(areas: Array) -> int:
    """Panicle-SEG's count, as the PanicleDetect paper describes it."""
    median = np.median(areas) if len(areas) else 1
    return sum(math.ceil(area / median) if area > 2 * median else 1 for area in areas)


def _frame(part: str, number: int, zoom: float = 1) -> tuple[Array, Detections, Array]:
    seed, side = len(PARTS) * number + PARTS.index(part), round(SIDE * zoom)
    return simulate(side, side, Cropping().working_length * zoom, seed, Paddy.random(np.random.default_rng(seed)))


def _prepare(own: Workspace, study: Counters) -> None:
    cropping, boxes = Cropping(size=TILE, overlap=TILE - STRIDE), []
    for part, frames in zip(PARTS, study.frames, strict=True):
        for number in range(frames):
            pixels, labels, _ = _frame(part, number)
            pieces = (
                tiles(pixels, labels, cropping) if part == "train" else [(Window(0, 0, SIDE, SIDE), pixels, labels)]
            )
            for window, piece, its_labels in pieces:
                write_labelled(own.prepared / part, f"{number:03}-{window.x}-{window.y}", piece, its_labels)
            boxes.append(labels)
    geometry = choose_geometry(boxes[: study.frames[0]], float(np.median(Detections.join(boxes).sizes.max(axis=1))))
    write_json(
        own.summary, Summary(geometry=geometry, data_hash=f"simulated {study.frames}", credit=CREDIT).model_dump()
    )


def _components(part: str, frames: int) -> Array:
    """For each frame, the true count and then the count of components with each way of cleaning the mask.

    The true mask, before the reduction, stands for the best that any segmenter could give.
    """
    rows = []
    for _, labels, owners in (_frame(part, number, 1056 / TILE) for number in range(frames)):
        mask = (owners > 0).astype(np.uint8)
        filled = (cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8)) for side in FILLS)
        counts = (count_components(areas[areas > speck]) for areas in map(component_areas, filled) for speck in SPECKS)
        rows.append([len(labels), *counts])
    return np.array(rows)


def _compare(own: Workspace, study: Counters) -> list[Row]:
    photos = find_labelled(own.prepared / "test")
    theirs, ours = (Counter.open(Bundle.open(own.exported(name)), "cpu") for name in ("panicledetect", "ours"))
    windows = [
        Window(x, y, TILE, TILE) for y in range(0, SIDE - TILE + 1, STRIDE) for x in range(0, SIDE - TILE + 1, STRIDE)
    ]

    def as_panicledetect(photo: Photo) -> Detections:
        found = theirs.runtime.detect(photo.pixels(), windows, theirs.thresholds_from(SCORES[0]))
        return iob_with_bou(windows, found, theirs.thresholds.iob, theirs.thresholds.bou)

    # Its threshold is tuned for its own way of counting.
    tuning = [
        (as_panicledetect(photo), truth) for photo, truth in (p.open() for p in find_labelled(own.prepared / "val"))
    ]
    score = min(SCORES, key=lambda score: sum((len(found.above(score)) - len(truth)) ** 2 for found, truth in tuning))
    outcomes = try_on(ours, photos, ours.geometry.scale)
    detected = [
        replace(outcome, counted=as_panicledetect(photo.open()[0]).above(score))
        for outcome, photo in zip(outcomes, photos, strict=True)
    ]
    val, test = (_components(part, frames) for part, frames in zip(PARTS[1:], study.frames[1:], strict=True))
    best = np.abs(val[:, 1:] - val[:, :1]).sum(axis=0).argmin()
    counted, true = test[:, 1 + best], test[:, 0]
    results = {
        "PanicleDetect": measure(detected),
        "Panicle-SEG": count_measures(counted, true),
        "ours": measure(outcomes),
    }
    shown = ("mape", "r2", "rmse", "bias", "precision", "recall", "f1", "accuracy")
    return [{"variant": name} | {key: measures.get(key) for key in shown} for name, measures in results.items()]
