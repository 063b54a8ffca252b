"""What one count tells the metrics: the time of each stage, and what the photo and its boxes look like."""

import time
from typing import Any

import numpy as np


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
