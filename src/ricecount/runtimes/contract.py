"""What the counter expects of a runtime."""

from collections.abc import Sequence
from typing import Protocol

from ricecount.bundle import Thresholds
from ricecount.detections import Detections
from ricecount.images.photo import Photo
from ricecount.images.windows import Window


class Runtime(Protocol):
    name: str

    def detect(self, photo: Photo, scale: float, windows: Sequence[Window], thresholds: Thresholds) -> list[Detections]:
        """For each of these equal windows of the scaled photo, its boxes after NMS, in its own coordinates.

        Several threads may call this at once.
        """
        ...
