"""Scores a model, with default settings, on one part of the real rice. Only `test` was kept out of all tuning."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from marks import MISSING, PANICLE, part_of, read_mask, read_views

from ricecount.counting.counter import Counter
from ricecount.counting.result import Count
from ricecount.datasets.paddy.field import GROUNDS, Field
from ricecount.datasets.simulate import simulate
from ricecount.detections import Detections
from ricecount.evaluation.measures import Measures, count_measures
from ricecount.images.photo import Photo
from ricecount.results.overlay import overlay_jpeg


def check(counter: Counter, sources: Path, part: str, overlays: Path) -> Measures:
    stages, frames = (
        [photo for photo in sorted(sources.glob(pattern)) if part_of(photo) == part]
        for pattern in ("rice-stages/*/*.jpg", "rice-masks/images/*.jpg")
    )
    park = sources / "frames" / "dji-metadata.JPG"
    counts = {photo: counter.count(photo) for photo in [*stages, *frames, park]}
    overlays.mkdir(parents=True, exist_ok=True)
    for photo, result in counts.items():
        (overlays / f"{photo.stem}.jpg").write_bytes(overlay_jpeg(Photo.open(photo), result))
    figures = (
        _through_the_season({photo: counts[photo].count for photo in stages})
        | _against_masks({photo: counts[photo] for photo in frames})
        | _against_marks(counts, sources, part)
        | {"dji_frame_count": counts[park].count, "simulated_bare_ground_count": _on_bare_ground(counter, part)}
    )
    return {name: None if value is None else round(float(value), 3) for name, value in figures.items()}


def _through_the_season(counts: dict[Path, int]) -> Measures:
    by_stage, filling = defaultdict(list), defaultdict(list)
    for photo, count in counts.items():
        by_stage[stage := photo.parent.name[2:]].append(count)
        if stage in ("milky", "dough"):
            filling[photo.stem.split("_")[0]].append(count)
    means = {f"mean_count_{stage}": np.mean(some) for stage, some in by_stage.items()}
    return means | {f"cv_percent_{plot}": 100 * np.std(some, ddof=1) / np.mean(some) for plot, some in filling.items()}


def _against_masks(counts: dict[Path, Count]) -> Measures:
    pixels = np.zeros((2, 2))  # [in a box, of a panicle]
    for photo, result in counts.items():
        mask = read_mask(photo)
        boxed = np.zeros(mask.shape, int)
        for left, top, right, bottom in result.boxes.round().astype(int):
            boxed[top:bottom, left:right] = 1
        pixels += np.bincount((2 * boxed + (mask == PANICLE))[mask != MISSING], minlength=4).reshape(2, 2)
    outside, inside = pixels[:, 1] / pixels.sum(axis=1)
    lengths = Detections.join(result.detections for result in counts.values()).sizes.max(axis=1)
    return {
        "mask_share_in_boxes": pixels[1, 1] / pixels[:, 1].sum(),
        "mask_density_ratio": inside / outside,
        "frame_median_box_pixels": np.median(lengths),
    }


def _against_marks(counts: dict[Path, Count], sources: Path, part: str) -> Measures:
    counted, marked, held = [], [], []
    for view in read_views(sources, part):
        found = counts[view.photo].detections.shifted(-view.region.x, -view.region.y)
        found = found[((found.centres >= 0) & (found.centres < (view.region.width, view.region.height))).all(axis=1)]
        points = np.array([np.median(mark, axis=0) for mark in view.marks]).reshape(1, -1, 2)
        held += ((points >= found.boxes[:, None, :2]) & (points <= found.boxes[:, None, 2:])).all(2).sum(1).tolist()
        counted.append(len(found))
        marked.append(len(view.marks))
        print(f"{view.name}: {len(found)} counted at scale {counts[view.photo].scale}, {len(view.marks)} marked")
    shares = np.bincount(np.minimum(held, 2), minlength=3) / len(held)
    errors = count_measures(np.array(counted), np.array(marked))
    boxes = {f"boxes_holding_{name}": share for name, share in zip(("none", "one", "more"), shares, strict=True)}
    return {"marked_mean": np.mean(marked), "marks_mape": errors["mape"], "marks_bias": errors["bias"]} | boxes


def _on_bare_ground(counter: Counter, part: str) -> int:
    """Over ten pictures of soil and of water."""
    bare = [replace(Field(tillers=0), ground_colour=colour, glint=glint) for colour in GROUNDS for glint in (0, 1)]
    return sum(
        counter.count(simulate(640, 640, 110, 2 * seed + (part == "test"), field)[0]).count
        for seed, field in enumerate(bare)
    )
