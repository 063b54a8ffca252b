"""How far a count moves between versions of one picture, and whether the spoiled ones are flagged."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import simplejpeg

from ricecount.counting.counter import Counter
from ricecount.counting.result import Count, Failure
from ricecount.datasets.augment import GAMMA
from ricecount.detections import Array
from ricecount.evaluation.measures import Measures
from ricecount.images.photo import Photo

Change = Callable[[Array], Array | bytes]

SPOILED_FROM = 20  # percent by which the count moves


def _gains(*gains: float) -> Change:
    table = (np.arange(256)[:, None] * np.broadcast_to(gains, 3)).round().clip(0, 255).astype(np.uint8)
    return lambda pixels: cv2.LUT(pixels, table[None])


def _stops(stops: float) -> Change:
    return _gains(2 ** (stops / GAMMA))


def _jpeg(quality: int) -> Change:
    return lambda pixels: simplejpeg.encode_jpeg(pixels, quality, colorsubsampling="420")


def _blur(sigma: float) -> Change:
    return lambda pixels: cv2.GaussianBlur(pixels, (0, 0), sigma)


def _resize(factor: float) -> Change:
    return lambda pixels: Photo.open(pixels).pixels(factor)


ORDINARY: dict[str, Change] = {
    "jpeg_75": _jpeg(75),
    "stop_up": _stops(1),
    "stop_down": _stops(-1),
    "redder": _gains(1.2, 1, 0.8),
    "bluer": _gains(0.8, 1, 1.2),
    "blur": _blur(0.8),
    "flip": lambda pixels: pixels[:, ::-1].copy(),
} | {f"resize_{factor}": _resize(factor) for factor in (0.6, 0.83, 1.37, 2)}


def spoiling(length: float) -> dict[str, Change]:
    """Blur is in proportion to the panicles' length in pixels."""
    streak = np.full((1, round(length / 4)), 1 / round(length / 4))
    return {
        "blurred": _blur(length / 20),
        "very_blurred": _blur(length / 10),
        "shaken": lambda pixels: cv2.filter2D(pixels, -1, streak),
        "dark": _stops(-3),
        "very_dark": _stops(-5),
        "bright": _stops(2.5),
        "very_bright": _stops(4),
        "grey": lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY),
        "red_for_blue": lambda pixels: pixels[..., ::-1].copy(),
        "jpeg_10": _jpeg(10),
    }


def moved(before: Count, after: Count | Failure) -> float:
    return 100 * abs(after.count / max(before.count, 1) - 1) if isinstance(after, Count) else 100


def count_changed(counter: Counter, photo: Path, changes: dict[str, Change]) -> dict[str, Count | Failure]:
    pixels = Photo.open(photo).pixels()
    return dict(zip(changes, counter.count_many(change(pixels) for change in changes.values()), strict=True))


def under_ordinary_changes(counter: Counter, counts: dict[Path, Count]) -> Measures:
    """The mean change of a picture's count, in percent."""
    rows = []
    for photo, before in counts.items():
        row = {name: moved(before, after) for name, after in count_changed(counter, photo, ORDINARY).items()}
        gsd_mm = counter.geometry.typical_mm / _length(before)
        right, *wrong = (counter.count(photo, gsd_mm=gsd_mm * factor) for factor in (1, 4 / 3, 2 / 3))
        rows.append(row | {"gsd_a_third_wrong": np.mean([moved(right, after) for after in wrong])})
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}


def flagged(counter: Counter, counts: dict[Path, Count], ordinary: list[Count]) -> Measures:
    """A refusal counts as a flag."""
    spoiled = [
        isinstance(after, Failure) or bool(after.flags)
        for photo, before in counts.items()
        for after in count_changed(counter, photo, spoiling(_length(before))).values()
        if moved(before, after) > SPOILED_FROM
    ]
    return {
        "spoiled": len(spoiled),
        "spoiled_flagged": np.mean(spoiled),
        "ordinary": len(ordinary),
        "ordinary_flagged": np.mean([bool(result.flags) for result in ordinary]),
    }


def _length(result: Count) -> float:
    return float(np.median(result.detections.sizes.max(axis=1)))
