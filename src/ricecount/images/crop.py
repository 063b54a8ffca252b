"""A rectangle of a photo, as a photo of its own. Crops of one photo share its decoding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ricecount.images.photo import Photo
from ricecount.images.pyramid import Pyramid
from ricecount.images.windows import Window

STEP = 8  # pixels: a JPEG is decoded at an eighth at the least, and a crop must have whole pixels there too


@dataclass(frozen=True, eq=False)
class Crop(Photo):
    whole: Pyramid = field(kw_only=True, repr=False)
    window: Window = field(kw_only=True)

    @classmethod
    def around(cls, whole: Pyramid, box: Sequence[float], margin: float = 0) -> Crop:
        """As much of the box and its margin as the photo has."""
        photo = whole.photo
        x, y = (max(math.floor((side - margin) / STEP) * STEP, 0) for side in box[:2])
        right, bottom = (math.ceil((side + margin) / STEP) * STEP for side in box[2:])
        window = Window(x, y, min(right, photo.width) - x, min(bottom, photo.height) - y)
        return cls(window.width, window.height, photo.source, photo.is_jpeg, whole=whole, window=window)

    def decoded(self, scale: float) -> Photo:
        level = self.whole.at(scale)
        assert isinstance(level.source, np.ndarray)
        step = 2.0 ** round(math.log2(level.source.shape[1] / level.width))
        left, top, right, bottom = (math.ceil(side * step) for side in self.window.box)
        own = slice(top, bottom), slice(left, right)
        return Photo(
            self.width, self.height, level.source[own], missing=None if level.missing is None else level.missing[own]
        )
