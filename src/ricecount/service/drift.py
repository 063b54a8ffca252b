"""What a photo and its boxes look like, and whether that is like the photos that an operator calls ordinary."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import ValidationError

from ricecount.cores import map_in_threads, photos_in_flight
from ricecount.counting.counter import Counter
from ricecount.counting.options import Options
from ricecount.errors import ImageError, SettingError, explain
from ricecount.images.photo import Photo
from ricecount.settings import Settings

SIGNALS = ("brightness", "sharpness", "score", "box_length")
OF_THE_MODEL = ("score", "box_length")
FEWEST_PHOTOS = 10
MARGIN = 1.2  # a sample understates the ordinary range


class Trace:
    """Watches one count, for the seconds of each stage and the photo's signals."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.signals: dict[str, float] = {}
        self._since = time.perf_counter()

    def __call__(self, stage: str, product: Any) -> None:
        self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - self._since
        if stage == "decode" and product is not None:
            self.signals |= _appearance(product)
        elif stage == "merge" and product:
            self.signals["score"] = float(np.median(product.scores))
            self.signals["box_length"] = float(np.median(product.sizes.max(axis=1)))
        self._since = time.perf_counter()


def _appearance(pixels: Any) -> dict[str, float]:
    """From about 64 rows of the green channel."""
    rows = pixels[:: max(len(pixels) // 64, 1), :, 1]
    green = np.asarray(rows if isinstance(rows, np.ndarray) else rows.cpu(), np.float32)
    signals = {"brightness": float(green.mean()) / 255}
    # Blur takes more from the curvature over short steps than over long ones, whatever the contrast. Between
    # neighbours, noise would hide that.
    fine, coarse = (np.square(np.diff(green[:, ::step], 2)).sum() * step for step in (2, 6))
    if coarse:
        signals["sharpness"] = float(np.sqrt(fine / coarse))
    return signals


class Baseline(Settings):
    format: Literal[1] = 1
    model: str
    photos: int
    ranges: dict[str, tuple[float, float]]

    def ranges_for(self, model: str) -> dict[str, tuple[float, float]]:
        """Another model's scores and boxes say nothing of this one's."""
        return {name: span for name, span in self.ranges.items() if model == self.model or name not in OF_THE_MODEL}


def take_baseline(counter: Counter, photos: Sequence[Path], scale: float | str) -> Baseline:
    def signals_of(photo: Path) -> dict[str, float]:
        try:
            counter.count_photo(Photo.open(photo), Options.of(scale=scale), trace := Trace())
        except ImageError as error:
            raise ImageError(f"{photo}: {error}") from None
        return trace.signals

    if len(photos) < FEWEST_PHOTOS:
        raise SettingError(f"a baseline needs at least {FEWEST_PHOTOS} ordinary photos, not {len(photos)}")
    seen, ranges = list(map_in_threads(signals_of, photos, photos_in_flight())), {}
    for name in SIGNALS:
        if values := [signals[name] for signals in seen if name in signals]:
            low, high = np.percentile(values, [2, 98]).tolist()
            ranges[name] = (round(low / MARGIN, 4), round(high * MARGIN, 4))
    return Baseline(model=counter.model, photos=len(photos), ranges=ranges)


def read_baseline(path: Path) -> Baseline:
    try:
        return Baseline.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise SettingError(f"{path} is not a baseline: {explain(error)}") from None
