"""What one count tells the metrics: the time of each stage, and what the photo and its boxes look like."""

import time
from typing import Any

import numpy as np

from ricecount.images.appearance import sharpness_along, some_rows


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
    green = some_rows(pixels)[..., 1]
    signals = {"brightness": float(green.mean()) / 255, "sharpness": sharpness_along(green)}
    return {name: value for name, value in signals.items() if value is not None}
