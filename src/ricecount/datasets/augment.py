"""Random changes to a labelled picture.

Each effect is applied in one place only: the `stored` ones by the augment stage, which writes copies of the
training tiles, and all others by the trainer, afresh for every sample.
"""

import math
from collections.abc import Set
from statistics import NormalDist
from typing import Literal, get_args

import cv2
import numpy as np
import simplejpeg
from pydantic import Field

from ricecount.detections import MIN_VISIBLE, Array, Detections
from ricecount.images.windows import BLANK, GRID
from ricecount.settings import Settings

Effect = Literal[
    "blur", "noise", "crop", "brightness", "contrast", "hue", "rotation", "flips", "exposure", "saturation", "jpeg"
]

GAMMA = 2.2
NORMAL_QUANTILES = np.array([NormalDist().inv_cdf((level + 0.5) / 256) for level in range(256)])
GREY_SHARE = 0.03  # of the samples whose saturation may change
COARSEST_JPEG = 2.6  # small views are saved first, and enlarged about this much to be counted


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
    turns: bool = Field(True, description="Quarter turns")
    flips: bool = True
    exposure: float = Field(0, ge=0, description="Largest change, in stops; white balance moves by a third of it")
    saturation: float = Field(0, ge=0, lt=1, description="Largest change of saturation; a few samples turn grey")
    jpeg: float = Field(0, ge=0, le=1, description="The share saved as an ordinary JPEG, some at a lower resolution")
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
    pixels, labels = random_view(pixels, labels, size, strengths, effects, rng)
    return recolour(pixels, strengths, effects, rng), labels


def random_view(
    pixels: Array,
    labels: Detections,
    size: tuple[int, int],
    strengths: Augmentation,
    effects: Set[Effect],
    rng: np.random.Generator,
) -> tuple[Array, Detections]:
    """The effects that move boxes."""
    matrix = _view_matrix(pixels.shape[1::-1], size, strengths, effects, rng)
    # OpenCV puts a pixel's centre at whole coordinates; boxes put its corner there.
    centred = np.column_stack([matrix[:, :2], matrix[:, 2] + matrix[:, :2].sum(1) / 2 - 0.5])
    pixels = cv2.warpAffine(pixels, centred, size, borderValue=(BLANK,) * 3)
    return pixels, _move_boxes(labels, matrix).clipped(*size, MIN_VISIBLE)


def _view_matrix(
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
    if "rotation" in effects and strengths.turns:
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
    limit = slack + (rng.uniform(0, GRID) if "crop" in effects and strengths.crop > 1 and rng.random() < 0.25 else 0)
    shift = (np.array(size) - linear @ source) / 2 + offset.clip(-limit, limit)
    return np.column_stack([linear, shift.round()])


def _move_boxes(labels: Detections, matrix: Array) -> Detections:
    """Moves the ellipse within each box: moving the corners would inflate a tilted one."""
    linear = matrix[:, :2]
    centres = labels.centres @ linear.T + matrix[:, 2]
    reach = np.sqrt(np.square(labels.sizes / 2) @ np.square(linear).T)
    return Detections.certain(np.hstack([centres - reach, centres + reach]))


def recolour(pixels: Array, strengths: Augmentation, effects: Set[Effect], rng: np.random.Generator) -> Array:
    """The effects that leave boxes where they are."""
    if "saturation" in effects and strengths.saturation:
        kept = 0 if rng.random() < GREY_SHARE else 1 + rng.triangular(-1, 0, 1) * strengths.saturation
        pixels = cv2.transform(pixels, kept * np.eye(3) + (1 - kept) * np.array([0.3, 0.59, 0.11]))
    if "hue" in effects and strengths.hue:
        grey_axis = np.ones(3) / math.sqrt(3)
        turn, _ = cv2.Rodrigues(grey_axis * math.radians(rng.uniform(-1, 1) * strengths.hue))
        pixels = cv2.transform(pixels, turn)
    levels = np.linspace(0, 1, 256)[:, None].repeat(3, axis=1)
    if "contrast" in effects:
        levels **= 1 + rng.uniform(-1, 1) * strengths.contrast
    if "brightness" in effects:
        levels *= 1 + strengths.brightness * (rng.uniform(-1, 1) + rng.uniform(-1, 1, 3) / 3)
    if "exposure" in effects and strengths.exposure:
        stops = strengths.exposure * (rng.triangular(-1, 0, 1) + rng.uniform(-1, 1, 3) * (1, 0, 1) / 3)
        levels *= 2 ** (stops / GAMMA)
    pixels = cv2.LUT(pixels, (levels.clip(0, 1) * 255).round().astype(np.uint8)[None])
    if "blur" in effects and strengths.blur and rng.random() < 0.3:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 1) * strengths.blur)
    if "noise" in effects and strengths.noise and rng.random() < 0.3:
        # Random bytes through a table are several times faster than normal draws.
        table = (NORMAL_QUANTILES * rng.random() * strengths.noise).round().astype(np.int16)
        grain = cv2.LUT(np.frombuffer(rng.bytes(pixels.size), np.uint8).reshape(pixels.shape), table)
        pixels = cv2.add(pixels, grain, dtype=cv2.CV_8U)
    if "jpeg" in effects and strengths.jpeg and rng.random() < strengths.jpeg:
        pixels = saved_as_jpeg(pixels, min(COARSEST_JPEG ** rng.uniform(-1, 1), 1), int(rng.integers(60, 96)))
    return pixels


def saved_as_jpeg(pixels: Array, resolution: float, quality: int) -> Array:
    """As a camera with this share of the pixels across would save it, with 4:2:0 chroma, and enlarged again."""
    small = cv2.resize(pixels, None, fx=resolution, fy=resolution, interpolation=cv2.INTER_AREA)
    saved = simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(small, quality, colorsubsampling="420"))
    return cv2.resize(saved, pixels.shape[1::-1], interpolation=cv2.INTER_LINEAR)
