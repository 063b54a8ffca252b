"""What the counter expects of a runtime."""

from collections.abc import Sequence
from typing import Any, Protocol

from ricecount.bundle import Thresholds
from ricecount.detections import Detections
from ricecount.images.photo import Photo
from ricecount.images.windows import Window


class Runtime(Protocol):
    """Several threads may use one at once."""

    def load(self, photo: Photo, scale: float) -> Any:
        """uint8 pixels [height, width, 3], as an array or a tensor, where `detect` wants them."""
        ...

    def detect(self, pixels: Any, windows: Sequence[Window], thresholds: Thresholds) -> list[Detections]:
        """For each of these equal windows, its boxes after NMS, in its own coordinates."""
        ...
