"""The one colour key of a report's maps."""

import math
from dataclasses import dataclass

import numpy as np

from ricecount.detections import Array

VIRIDIS = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)])


@dataclass(frozen=True)
class Key:
    low: int
    high: int

    @classmethod
    def reaching(cls, *values: Array) -> Key:
        """From the least to the greatest of them all. NaN is passed over."""
        known = np.concatenate([each[np.isfinite(each)] for each in values])
        low, high = (math.floor(known.min()), math.ceil(known.max())) if len(known) else (0, 1)
        return cls(low, max(high, low + 1))

    @property
    def stops(self) -> list[list[int]]:
        return VIRIDIS.tolist()

    def colours(self, values: Array) -> Array:
        steps = np.linspace(self.low, self.high, len(VIRIDIS))
        return np.stack([np.interp(values, steps, channel) for channel in VIRIDIS.T], -1).round().astype(np.uint8)

    def fill(self, value: float) -> str | None:
        return None if math.isnan(value) else "#" + self.colours(np.array(value)).tobytes().hex()
