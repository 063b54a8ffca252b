"""Random changes to a labelled picture.

Each effect is applied in one place only: the `stored` ones by the augment stage, which writes copies of the
training tiles, and all others by the trainer, afresh for every sample.
"""

import math
from collections.abc import Set
from typing import Literal, get_args

import cv2
import numpy as np
from pydantic import Field

from ricecount.detections import MIN_VISIBLE, Array, Detections
from ricecount.images.windows import BLANK, GRID
from ricecount.settings import Settings

Effect = Literal["blur", "noise", "crop", "brightness", "contrast", "hue", "rotation", "flips"]


class Augmentation(Settings):
    copies: int = Field(1, ge=0)
    stored: tuple[Effect, ...] = ("blur", "noise", "hue")
    blur: float = Field(1.2, ge=0, description="Largest Gaussian sigma, in pixels")
    noise: float = Field(8, ge=0, description="Largest standard deviation, in grey levels")
    crop: float = Field(1.4, ge=1, description="Largest zoom of a crop, in or out")
    brightness: float = Field(0.3, ge=0, lt=1, description="Largest change of gain")
    contrast: float = Field(0.3, ge=0, lt=1, description="Largest change of gamma")
    hue: float = Field(15, ge=0, le=180, description="Largest turn of the colour wheel, in degrees")
    rotation: float = Field(0, ge=0, le=45, description="Largest tilt added to the quarter turns, in degrees")
    flips: bool = True
    mosaic: float = Field(0.5, ge=0, le=1, description="The share of training samples joined from several tiles")

    @property
    def live(self) -> Set[Effect]:
        return set(get_args(Effect)) - set(self.stored if self.copies else ())


def augment(
    pixels: Array,
    labels: Detections,
    size: tuple[int, int],
    strengths: Augmentation,
    effects: Set[Effect],
    rng: np.random.Generator,
) -> tuple[Array, Detections]:
    """A random view of `size` (width, height) into a picture, with `effects` applied."""
    matrix = _random_view(pixels.shape[1::-1], size, strengths, effects, rng)
    # OpenCV puts a pixel's centre at whole coordinates; boxes put its corner there.
    centred = np.column_stack([matrix[:, :2], matrix[:, 2] + matrix[:, :2].sum(1) / 2 - 0.5])
    pixels = cv2.warpAffine(pixels, centred, size, borderValue=(BLANK,) * 3)
    return _recolour(pixels, strengths, effects, rng), _move_boxes(labels, matrix).clipped(*size, MIN_VISIBLE)


def _random_view(
    source: tuple[int, ...],
    size: tuple[int, int],
    strengths: Augmentation,
    effects: Set[Effect],
    rng: np.random.Generator,
) -> Array:
    """The [2, 3] matrix from the picture's coordinates to the view's."""
    linear = np.eye(2)
    if "flips" in effects and strengths.flips:
        linear *= rng.choice([-1, 1], 2)
    if "rotation" in effects:
        linear = np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), int(rng.integers(4))) @ linear
    # Resampling softens a picture, and photos arrive sharp: a quarter of the views keep their pixels.
    if rng.random() < 0.75:
        if "crop" in effects:
            linear *= strengths.crop ** rng.uniform(-1, 1)
        if "rotation" in effects:
            tilt = math.radians(rng.uniform(-1, 1) * strengths.rotation)
            linear = np.array([[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]]) @ linear

    # Drawing past the limits and clipping shows a picture's border about as often as its middle.
    slack = np.abs(np.abs(linear) @ source - size) / 2
    offset = rng.uniform(-1, 1, 2) * (slack + np.array(size) / 4)
    # Counting pads an image up to the grid, so some views must show the blank too.
    limit = slack + (rng.uniform(0, GRID) if "crop" in effects and rng.random() < 0.25 else 0)
    shift = (np.array(size) - linear @ source) / 2 + offset.clip(-limit, limit)
    return np.column_stack([linear, shift.round()])


def _move_boxes(labels: Detections, matrix: Array) -> Detections:
    """Moves the ellipse within each box: moving the corners would inflate a tilted one."""
    linear = matrix[:, :2]
    centres = labels.centres @ linear.T + matrix[:, 2]
    reach = np.sqrt(np.square(labels.sizes / 2) @ np.square(linear).T)
    return Detections.certain(np.hstack([centres - reach, centres + reach]))


def _recolour(pixels: Array, strengths: Augmentation, effects: Set[Effect], rng: np.random.Generator) -> Array:
    if "hue" in effects and strengths.hue:
        grey_axis = np.ones(3) / math.sqrt(3)
        turn, _ = cv2.Rodrigues(grey_axis * math.radians(rng.uniform(-1, 1) * strengths.hue))
        pixels = cv2.transform(pixels, turn)
    levels = np.linspace(0, 1, 256)[:, None].repeat(3, axis=1)
    if "contrast" in effects:
        levels **= 1 + rng.uniform(-1, 1) * strengths.contrast
    if "brightness" in effects:
        levels *= 1 + strengths.brightness * (rng.uniform(-1, 1) + rng.uniform(-1, 1, 3) / 3)
    pixels = cv2.LUT(pixels, (levels.clip(0, 1) * 255).round().astype(np.uint8)[None])
    if "blur" in effects and strengths.blur and rng.random() < 0.3:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 1) * strengths.blur)
    if "noise" in effects and strengths.noise and rng.random() < 0.3:
        grain = rng.standard_normal(pixels.shape, np.float32) * np.float32(rng.random() * strengths.noise)
        pixels = (pixels + grain).round().clip(0, 255).astype(np.uint8)
    return pixels
