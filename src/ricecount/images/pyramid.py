"""One photo at several scales, decoded as seldom and as coarsely as they allow."""

import numpy as np
from PIL import Image

from ricecount.detections import Array
from ricecount.images.photo import Photo
from ricecount.images.windows import Window


class Pyramid:
    def __init__(self, photo: Photo) -> None:
        self.photo = photo
        self._levels: dict[float, Photo] = {}

    def at(self, scale: float) -> Photo:
        """The photo, decoded so that its `pixels(scale)` are those of the file."""
        level = self.photo.decoding_scale(scale)
        if level not in self._levels:
            self._levels[level] = self.photo.decoded(scale)
        return self._levels[level]

    def missing(self, scale: float) -> Array | None:
        """The transparent pixels at a scale, if there are any."""
        mask = None if self.photo.is_jpeg else self.at(scale).missing
        if mask is None:
            return None
        return np.asarray(Image.fromarray(mask).resize(self.photo.size_at(scale), Image.Resampling.NEAREST))

    def patch(self, window: Window, scale: float) -> Array:
        """A window's pixels at a scale, from whichever level is at hand and fine enough."""
        level = min((level for level in self._levels if level >= min(scale, 1)), default=scale)
        pixels = self.at(level).source
        assert isinstance(pixels, np.ndarray)
        step = pixels.shape[1] / (self.photo.width * scale)
        left, top, right, bottom = (round(side * step) for side in window.box)
        part = Image.fromarray(pixels[top:bottom, left:right])
        return np.asarray(part.resize((window.width, window.height), Image.Resampling.BILINEAR))
