"""How right a model is, with default settings, on the test part."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from marks import MISSING, PANICLE, read_mask, read_views
from sources import FOLDER, part_of, photos

from ricecount.counting.counter import Counter
from ricecount.counting.result import Count
from ricecount.evaluation.measures import Measures, Outcome, count_measures, measure
from ricecount.labels.folder import find_labelled

TEST = ("test",)


def labelled_outcomes(counter: Counter, source: str) -> list[Outcome]:
    outcomes = []
    for labelled in find_labelled(FOLDER / source):
        if part_of(labelled.image) == "test":
            (photo, truth), found = labelled.open(), counter.count(labelled.image).detections
            outcomes.append(Outcome(labelled.name, photo.width, photo.height, truth, found, found))
    return outcomes


def against_boxes(outcomes: list[Outcome]) -> Measures:
    whole, each = measure(outcomes), [measure([outcome]) for outcome in outcomes]
    return {
        **{name: whole[name] for name in ("photos", "panicles", "point_f1", "f1", "mape", "bias")},
        "worst_point_f1": min(one["point_f1"] for one in each),
        "worst_error_percent": max(one["mape"] for one in each),
    }


def false_panicles(counts: dict[Path, Count]) -> Measures:
    kinds = {kind: photos(f"rice-no-panicles/{kind}", TEST) for kind in ("weeds", "seedlings")}
    kinds |= {"jointing": photos("rice-stages/1-jointing", TEST), "park": [FOLDER / "frames" / "dji-metadata.JPG"]}
    found = {kind: [counts[photo].count for photo in some] for kind, some in kinds.items()}
    every = np.concatenate(list(found.values()))
    means = {kind: np.mean(some) for kind, some in found.items()}
    return {"photos": len(every), "mean": every.mean(), "worst": every.max()} | means


def through_the_season(counts: dict[Path, Count]) -> Measures:
    by_stage, by_plot = defaultdict(list), defaultdict(list)
    for photo in sorted(photos("rice-stages", TEST), key=lambda photo: photo.name):
        by_stage[stage := photo.parent.name[2:]].append(counts[photo].count)
        if stage not in ("jointing", "heading"):
            by_plot[photo.stem.split("_")[0]].append(counts[photo].count)
    changes = [[100 * abs(now / max(before, 1) - 1) for before, now in pairwise(some)] for some in by_plot.values()]
    return {f"mean_count_{stage}": np.mean(some) for stage, some in by_stage.items()} | {
        "median_change_percent": np.median(np.concatenate(changes)),
        "worst_plot_change_percent": max(map(np.median, changes)),
    }


def against_masks(counts: dict[Path, Count]) -> Measures:
    pixels = np.zeros((2, 2))  # [in a box, of a panicle]
    for photo in photos("rice-masks", TEST):
        mask = read_mask(photo)
        boxed = np.zeros(mask.shape, int)
        for left, top, right, bottom in counts[photo].boxes.round().astype(int):
            boxed[top:bottom, left:right] = 1
        pixels += np.bincount((2 * boxed + (mask == PANICLE))[mask != MISSING], minlength=4).reshape(2, 2)
    outside, inside = pixels[:, 1] / pixels.sum(axis=1)
    return {"share_in_boxes": pixels[1, 1] / pixels[:, 1].sum(), "density_ratio": inside / outside}


def against_marks(counts: dict[Path, Count]) -> Measures:
    pairs = defaultdict(list)
    for view in read_views("test"):
        centres = counts[view.photo].detections.centres - (view.region.x, view.region.y)
        counted = ((centres >= 0) & (centres < (view.region.width, view.region.height))).all(axis=1).sum()
        pairs["frames" if "rice-masks" in view.photo.parts else "views"].append((counted, len(view.marks)))
    errors = {kind: count_measures(*np.transpose(some)) for kind, some in pairs.items()}
    return {f"{kind}_{name}": errors[kind][name] for kind in errors for name in ("mape", "bias")}
