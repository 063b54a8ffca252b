"""Training tiles from each source, at a wide range of scales and through a range of cameras."""

import math
from dataclasses import replace

import cv2
import numpy as np

from ricecount.datasets.paddy.camera import clouds
from ricecount.datasets.paddy.field import GRAINS, GROUNDS, LEAVES, Field
from ricecount.datasets.simulate import boxes_around, simulate
from ricecount.detections import MIN_VISIBLE, Array, Detections
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.images.windows import BLANK

Tile = tuple[Array, Detections]

SIDE = 384
WORKING_LENGTH = 48
STEADY = 1.7  # most tiles are within this factor of the working length, which is more than a step of `--scale auto`
FAR, FAR_SHARE = 4, 0.15  # the rest teach true sizes at a wrong scale, which is how `--scale auto` finds its way


def random_length(rng: np.random.Generator) -> float:
    if rng.random() < FAR_SHARE:
        return float(WORKING_LENGTH * (STEADY * (FAR / STEADY) ** rng.random()) ** rng.choice([-1, 1]))
    return float(WORKING_LENGTH * STEADY ** rng.uniform(-1, 1))


def simulated(rng: np.random.Generator) -> Tile:
    field, length = Field.random(rng), random_length(rng)
    if rng.random() < 0.2:  # before heading, or just at its start
        field = replace(field, headed=max(rng.uniform(-0.2, 0.2), 0))
    side = min(SIDE, round(length * 12))  # drawing time follows the area of ground
    pixels, labels, _ = simulate(side, side, length * 1.1, int(rng.integers(2**31)), field)
    native_length = max(length * min(rng.uniform(0.2, 1.4), 1), 12)
    return through_camera(pixels, min(native_length / length, 1), rng), labels


def turned(pixels: Array, owners: Array, length: float, rng: np.random.Generator) -> Tile:
    """A real view at any angle. `length` is its typical panicle's; boxes are measured anew, so they stay tight."""
    # Where a view is fine enough to show grains, they are all that tells a panicle from a leaf: keep more of them.
    shows_grains = length > 1.5 * WORKING_LENGTH
    zoom = min(random_length(rng) * (1.2 if shows_grains else 1) / length, 8)
    if zoom < 1:
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    whole = len(pixels) * max(zoom, 1)
    side, angle = min(SIDE, round(whole)), rng.uniform(0, 360) if rng.random() < 0.6 else 0
    centre = 0.5 + rng.uniform(-0.5, 0.5, 2) * (1 - side / whole)

    def warp(picture: Array, interpolation: int, blank: int) -> Array:
        pivot = centre * len(picture) - 0.5
        matrix = cv2.getRotationMatrix2D(pivot.tolist(), angle, whole / len(picture))
        matrix[:, 2] += (side - 1) / 2 - pivot
        return cv2.warpAffine(picture, matrix, (side, side), flags=interpolation, borderValue=(blank,) * 3)

    seen = warp(owners, cv2.INTER_NEAREST, 0)
    areas = np.bincount(owners.ravel()) * (whole / len(owners)) ** 2
    shows = np.bincount(seen.ravel(), minlength=len(areas)) > MIN_VISIBLE * areas
    view = warp(pixels, cv2.INTER_LINEAR if rng.random() < 0.7 else cv2.INTER_CUBIC, BLANK)
    return through_camera(view, min(rng.uniform(0.7 if shows_grains else 0.45, 2), 1), rng), boxes_around(
        seen * shows[seen]
    )


def without_crop(rng: np.random.Generator) -> Tile:
    """Soil, water, gravel, lawn and trees, as noise of every size under heaps of shapes of every size."""
    palette = np.vstack([GROUNDS, GROUNDS, LEAVES * 0.5, LEAVES, GRAINS[::2], rng.uniform(0, 255, (3, 3))])
    colours = palette[rng.integers(len(palette), size=rng.integers(1, 4))]
    pixels = np.full((SIDE, SIDE, 3), colours[0], np.float32)
    smallest, stretch, heading = 1.5 * 8 ** rng.random(), rng.uniform(1, 2.2), rng.uniform(0, 180)
    clumps = clouds((SIDE, SIDE), rng.uniform(10, 80), rng) * rng.random()
    for _ in range(int(10 ** rng.uniform(0, 3.9))):
        x, y = rng.integers(SIDE, size=2).tolist()
        radius = min(smallest * (1 + rng.pareto(2)), SIDE / 3)
        colour = colours[rng.integers(len(colours))] * (rng.uniform(0.3, 0.9) + clumps[y, x])
        axes = round(radius * rng.uniform(1, stretch)), round(radius)
        cv2.ellipse(pixels, (x, y), axes, rng.uniform(0, 180), 0, 360, colour.tolist(), -1)
    for _ in range(rng.poisson(1)):  # paths, pipes and stakes
        ends = rng.integers(-SIDE, 2 * SIDE, (2, 2)).tolist()
        cv2.line(pixels, ends[0], ends[1], palette[rng.integers(len(palette))].tolist(), int(80 ** rng.random()))
    slope, wide = rng.uniform(-0.3, 0.8), round(SIDE * math.sqrt(2))
    layers = [size**slope * (clouds((wide, wide), size, rng) - 0.5) for size in (2, 4, 8, 16, 32, 64)]
    ripples = cv2.getRotationMatrix2D((wide / 2, wide / 2), heading, 1) * [[max(rng.uniform(-3, 4), 1)], [1]]
    texture = cv2.warpAffine(np.sum(layers, 0), ripples, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    pixels *= np.exp(texture / texture.std() * rng.uniform(0.03, 0.6))[..., None]
    return through_camera(pixels.clip(0, 255).astype(np.uint8), min(rng.uniform(0.2, 2), 1), rng), Detections.certain(
        []
    )


def dappled(rng: np.random.Generator) -> Tile:
    """Patches of sun on tree crowns, weeds or a road: they are as bright and as large as panicles."""
    shape, grain = (SIDE, SIDE), 1.3 * 4 ** rng.random()
    patches = sum(clouds(shape, size * rng.uniform(0.6, 1.6), rng) * rng.uniform(0.3, 1) for size in (10, 24, 60))
    leaves = clouds(shape, grain, rng) + 0.6 * clouds(shape, 2.3 * grain, rng)
    light = (patches - patches.mean()) / patches.std() + rng.uniform(0.1, 1.1) * (leaves - leaves.mean()) / leaves.std()
    sun = 1 / (1 + np.exp((rng.uniform(-0.3, 1.8) - light) * rng.uniform(1.2, 5)))[..., None]
    palette = LEAVES if rng.random() < 0.7 else np.vstack([GROUNDS * 1.4, GRAINS])
    lit = palette[rng.integers(len(palette))] * rng.uniform(0.7, 1.15) + rng.uniform(0, 40) * np.array([1, 0.5, 1])
    shade = lit * rng.uniform(0.12, 0.45) * (0.75, 1, rng.uniform(1, 1.7))
    pixels = (shade + (lit - shade) * sun) * (1 + rng.uniform(0, 0.7) * (leaves - 0.8))[..., None]
    seen = through_camera(pixels.clip(0, 255).astype(np.uint8), min(rng.uniform(0.3, 2), 1), rng)
    return seen, Detections.certain([])


def through_camera(pixels: Array, resolution: float, rng: np.random.Generator) -> Array:
    """As a camera with fewer pixels would save it, and enlarged again as the counter would."""
    size = pixels.shape[1::-1]
    small = cv2.resize(pixels, None, fx=resolution, fy=resolution, interpolation=cv2.INTER_AREA).astype(np.float32)
    if rng.random() < 0.1:  # the drone moves
        streak = np.zeros((5, 5), np.float32)
        cv2.line(streak, (2, 2), rng.integers(5, size=2).tolist(), (1,))
        small = cv2.filter2D(small, -1, streak / streak.sum())
    small += max(rng.uniform(-0.5, 1), 0) * (small - cv2.GaussianBlur(small, (0, 0), 1))
    grey = small.mean(2, keepdims=True)
    small = (grey + (small - grey) * rng.uniform(0.7, 1.2)).clip(0, 255).astype(np.uint8)
    saved = Photo.open(encode_jpeg(small, int(rng.integers(65, 98)))).pixels()
    return cv2.resize(saved, size, interpolation=cv2.INTER_LINEAR)
