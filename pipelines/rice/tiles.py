"""Training tiles, with panicles near the working length, through a range of cameras."""

from dataclasses import replace

import cv2
import numpy as np
from scenes import Scene, boxes_of

from ricecount.counting.scale import LARGEST_STEP
from ricecount.datasets.augment import saved_as_jpeg
from ricecount.datasets.paddy.field import Field
from ricecount.datasets.simulate import simulate
from ricecount.detections import MIN_VISIBLE, Array, Detections
from ricecount.images.windows import BLANK

Tile = tuple[Array, Detections]

SIDE = 384
WORKING_LENGTH = 64
SPREAD = 1.4  # a tile's typical panicle is within this factor of the working length
TOO_FAR = (3.6, 6.5)  # at these factors the network learns to find nothing, so that `--scale auto` is not misled
NO_PANICLES = Detections.certain([])


def random_length(rng: np.random.Generator) -> float:
    return float(WORKING_LENGTH * SPREAD ** rng.uniform(-1, 1))


def simulated(rng: np.random.Generator) -> Tile:
    field, length = Field.random(rng), 1.15 * random_length(rng)  # leaves hide part of the length
    if rng.random() < 0.1:  # before heading, or just at its start
        field = replace(field, headed=max(rng.uniform(-0.2, 0.2), 0))
    pixels, labels, _ = simulate(SIDE, SIDE, length, int(rng.integers(2**31)), field)
    return through_camera(pixels, min(rng.uniform(0.3, 2), 1), rng), labels


def cut_from(scene: Scene, rng: np.random.Generator) -> Tile:
    if scene.outlines:
        return turned(scene, min(random_length(rng), LARGEST_STEP * scene.length), rng)
    zoom = min(WORKING_LENGTH / scene.length * 4 ** rng.triangular(-0.8, 0, 1), LARGEST_STEP)
    return turned(scene, scene.length * zoom, rng)  # `--scale auto` tries every scale on a picture without panicles


def at_wrong_scale(scene: Scene, rng: np.random.Generator) -> Tile:
    factor = rng.uniform(*TOO_FAR) ** rng.choice([-1, 1], p=[0.25, 0.75])
    return turned(scene, WORKING_LENGTH * factor, rng)[0], NO_PANICLES


def turned(scene: Scene, length: float, rng: np.random.Generator) -> Tile:
    """A view at a random place and angle, in which the typical panicle has this length."""
    pixels, zoom = scene.pixels, length / scene.length
    if zoom < 1:
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    elif rng.random() < 0.4:  # a small picture is saved before it is enlarged
        pixels = saved_as_jpeg(pixels, min(rng.uniform(0.55, 1.5), 1), int(rng.integers(65, 92)))
    size = np.array(scene.pixels.shape[1::-1]) * zoom
    is_free = (scene.is_outlined or not scene.outlines) and rng.random() < 0.7
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360) if is_free else 90 * rng.integers(4), 1)[:, :2]
    matrix = matrix * (1, rng.choice([-1, 1]))
    centre = size / 2 + rng.uniform(-0.55, 0.55, 2) * (size - SIDE).clip(min=0)
    shift = SIDE / 2 - matrix @ centre
    # OpenCV puts a pixel's centre at whole coordinates; outlines put its corner there.
    stretched = matrix * size / pixels.shape[1::-1]
    to_view = np.column_stack([stretched, shift + stretched.sum(axis=1) / 2 - 0.5])
    interpolation = rng.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC])
    view = cv2.warpAffine(pixels, to_view, (SIDE, SIDE), flags=interpolation, borderValue=(BLANK,) * 3)
    labels = boxes_of([outline * zoom @ matrix.T + shift for outline in scene.outlines])
    return view, labels.clipped(SIDE, SIDE, MIN_VISIBLE)


def through_camera(pixels: Array, resolution: float, rng: np.random.Generator) -> Array:
    """As a camera with this share of the pixels across would show it, enlarged again as the counter would."""
    size = pixels.shape[1::-1]
    small = cv2.resize(pixels, None, fx=resolution, fy=resolution, interpolation=cv2.INTER_AREA).astype(np.float32)
    if rng.random() < 0.1:  # the drone moves
        streak = np.zeros((5, 5), np.float32)
        cv2.line(streak, (2, 2), rng.integers(5, size=2).tolist(), (1,))
        small = cv2.filter2D(small, -1, streak / streak.sum())
    small += max(rng.uniform(-0.5, 1), 0) * (small - cv2.GaussianBlur(small, (0, 0), 1))
    return cv2.resize(small.clip(0, 255).astype(np.uint8), size, interpolation=cv2.INTER_LINEAR)
