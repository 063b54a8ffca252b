"""Drawn scenes without a crop."""

import math

import cv2
import numpy as np
from tiles import SIDE, through_camera

from ricecount.datasets.paddy.camera import clouds
from ricecount.datasets.paddy.field import GRAINS, GROUNDS, LEAVES
from ricecount.detections import Array


def without_crop(rng: np.random.Generator) -> Array:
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
    return through_camera(pixels.clip(0, 255).astype(np.uint8), min(rng.uniform(0.2, 2), 1), rng)


def dappled(rng: np.random.Generator) -> Array:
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
    return through_camera(pixels.clip(0, 255).astype(np.uint8), min(rng.uniform(0.3, 2), 1), rng)
