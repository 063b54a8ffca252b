"""The merging study: what each way of joining windows adds to the error of the same network on the whole frame."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from pydantic import Field, PositiveInt

import ricecount
from ricecount.bundle import Thresholds
from ricecount.counting.counter import Counter
from ricecount.counting.merge import merge
from ricecount.datasets.frames import tiled_frame
from ricecount.datasets.simulate import simulate
from ricecount.detections import Array, Detections
from ricecount.evaluation.measures import Outcome, block_counts, measure, rmse
from ricecount.images.windows import GRID, Window, cover
from ricecount.labels.folder import find_labelled
from ricecount.overlap import iou
from ricecount.pipeline.params import Params, read_settings
from ricecount.pipeline.studies.merges import diou, fuse, giou, iob_with_bou, nms
from ricecount.pipeline.studies.study import Row, Study
from ricecount.workspace import Workspace

Frame = tuple[Array, Detections]
Sliced = tuple[list[Window], list[Detections]]

BLOCK = 480  # blocks must not line up with the windows


class Merging(Study):
    model: str = Field(description="For frames tiled from the workspace's photos; `rice` counts the simulated ones")
    side: PositiveInt = Field(multiple_of=GRID)
    window: PositiveInt = Field(multiple_of=GRID)
    frames: PositiveInt = Field(description="Of each kind, for validation and again for the test")


@dataclass(frozen=True)
class _Case:
    side: int
    truth: Detections
    whole: Detections
    overlapping: Sliced
    abutting: Sliced

    def added_errors(self, found: Detections) -> Array:
        ours, whole = (block_counts(some, self.side, self.side, BLOCK) for some in (found, self.whole))
        return np.asarray(ours - whole)


def _ours(windows: Sequence[Window], found: Sequence[Detections], iob: float, bou: float) -> Detections:
    return merge(windows, found, Thresholds(iob=iob, bou=bou))


LEVELS = np.arange(1, 10) / 10
METHODS: dict[str, tuple[Callable[..., Detections], list[Array]]] = {
    "IoU NMS": (partial(nms, iou), [np.arange(1, 16) / 20]),
    "GIoU NMS": (partial(nms, giou), [np.arange(-4, 16) / 20]),
    "DIoU NMS": (partial(nms, diou), [np.arange(-4, 16) / 20]),
    "IOB with BOU": (iob_with_bou, [LEVELS, LEVELS]),
    "cut and fuse": (fuse, [np.array([0.5, 0.75, 1, 1.25, 1.5, 2, 3, 5, 10])]),
    "ours": (_ours, [LEVELS, LEVELS]),
}


def run(workspace: Workspace, params: Params) -> None:
    study = read_settings(Path("params.yaml"), Merging)
    own, rice = ricecount.load(study.model, "cpu"), ricecount.load("rice", "cpu")

    def tiled(part: str) -> Iterable[Frame]:
        scale, opened = own.geometry.scale, (photo.open() for photo in find_labelled(workspace.prepared / part))
        photos = [(photo.pixels(scale), labels.scaled(scale, scale)) for photo, labels in opened]
        return (tiled_frame(photos, study.side, study.side, seed) for seed in range(study.frames))

    def simulated(part: str) -> Iterable[Frame]:
        seeds = (2 * number + (part == "test") for number in range(study.frames))
        return (simulate(study.side, study.side, rice.geometry.typical_length, seed)[:2] for seed in seeds)

    rows = []
    for kind, counter, frames in (("tiled", own, tiled), ("simulated", rice, simulated)):
        val, test = ([_detect(counter, study.window, *frame) for frame in frames(part)] for part in ("val", "test"))
        scored = {"whole frame": _score(test, [case.whole for case in test])}
        scored |= {name: _tune_and_score(*method, val, test) for name, method in METHODS.items()}
        rows += [{"variant": f"{kind}: {name}", **row, "model": counter.model} for name, row in scored.items()]
    study.publish(workspace, rows)


def _detect(counter: Counter, window: int, pixels: Array, truth: Detections) -> _Case:
    side = len(pixels)
    layouts = (
        [Window(0, 0, side, side)],
        cover(side, side, window, counter.geometry.long_length),
        [Window(x, y, window, window) for y, x in product(range(0, side, window), repeat=2)],
    )
    whole, overlapping, abutting = ((at, counter.runtime.detect(pixels, at, counter.thresholds)) for at in layouts)
    return _Case(side, truth, whole[1][0], overlapping, abutting)


def _tune_and_score(
    method: Callable[..., Detections], choices: list[Array], val: list[_Case], test: list[_Case]
) -> Row:
    def merged(cases: list[_Case], thresholds: tuple[float, ...]) -> list[Detections]:
        return [method(*(case.abutting if method is fuse else case.overlapping), *thresholds) for case in cases]

    best = min(product(*choices), key=lambda thresholds: _added_rmse(val, merged(val, thresholds)))
    return _score(test, merged(test, best)) | {"thresholds": " ".join(f"{value:g}" for value in best)}


def _added_rmse(cases: list[_Case], found: list[Detections]) -> float:
    return rmse(np.concatenate([case.added_errors(some) for case, some in zip(cases, found, strict=True)]))


def _score(cases: list[_Case], found: list[Detections]) -> Row:
    outcomes = [Outcome("", c.side, c.side, c.truth, some, some) for c, some in zip(cases, found, strict=True)]
    measures, counted, whole = measure(outcomes), sum(map(len, found)), sum(len(case.whole) for case in cases)
    added = {"added_rmse": _added_rmse(cases, found), "added_percent": 100 * (counted / max(whole, 1) - 1)}
    return added | {name: measures[name] for name in ("precision", "recall", "f1", "accuracy", "mape", "block_rmse")}
