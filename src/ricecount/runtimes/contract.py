"""What the counter expects of a runtime."""

from collections.abc import Sequence
from typing import Protocol

from ricecount.bundle import Thresholds
from ricecount.detections import Array, Detections
from ricecount.images.windows import Window


class Runtime(Protocol):
    """Several threads may use one at once."""

    def detect(self, pixels: Array, windows: Sequence[Window], thresholds: Thresholds) -> list[Detections]:
        """For each of these equal windows into uint8 RGB pixels, its boxes after NMS, in its own coordinates."""
        ...
