"""Real panicles laid on a real canopy, behind its brightest leaves."""

import cv2
import numpy as np
from scenes import Scene
from tiles import SIDE, Tile, random_length, through_camera, turned

from ricecount.datasets.paddy.camera import clouds
from ricecount.datasets.simulate import boxes_around
from ricecount.detections import Array, Detections
from ricecount.images.windows import BLANK

LEAST_SHOWN = 0.45  # a panicle that would show less of itself, or leave less of another, is not laid
BRIGHTEST = 205  # a mean level; above it the grains would burn out
DECOY_SHARE = 0.2  # get leaves for their texture and no label, or any pasted edge would pass for a panicle


def pasted(cutouts: dict[str, list[list[Array]]], canopies: list[list[Scene]], rng: np.random.Generator) -> Tile:
    """One scene's panicles to a tile, as a plot holds one variety."""
    panicles, canopy = _any(_any(list(cutouts.values()), rng), rng), _any(_any(canopies, rng), rng)
    length = random_length(rng)
    leaves, labels = turned(canopy, length, rng)
    zoom = length / np.median([max(panicle.shape[:2]) for panicle in panicles])

    # In a canopy what is bright is high, so brightness stands in for height.
    brightness = cv2.GaussianBlur(leaves[..., 1].astype(np.float32), (0, 0), 1.2)
    heights = brightness * (0.8 + 0.4 * clouds(brightness.shape, length, rng))
    levels = np.quantile(heights[::4, ::4], np.linspace(rng.uniform(0.6, 0.95), 1, 8))
    light = _light(panicles, leaves[brightness >= np.quantile(brightness, 0.85)].mean(axis=0), rng)
    is_free = (leaves != BLANK).any(axis=2)
    for left, top, right, bottom in labels.boxes.astype(int):
        is_free[top:bottom, left:right] = False

    pixels, owners, areas = leaves.astype(np.float32), np.zeros((SIDE, SIDE), np.uint16), [1.0]
    heading, scatter, place = rng.uniform(0, 360), rng.uniform(15, 180), rng.uniform(0, SIDE, 2)
    for _ in range(round(rng.uniform(0.15, 1.3) * (SIDE / length) ** 2)):
        # Tillers of one hill stand together.
        place = place + rng.normal(0, 0.45 * length, 2) if rng.random() < 0.4 else rng.uniform(0, SIDE, 2)
        layer = _laid(_any(panicles, rng), zoom * rng.lognormal(0, 0.15), rng.normal(heading, scatter), place)
        if layer is None:
            continue
        at, colours, cover, area = layer
        cover *= cv2.GaussianBlur((heights[at] < rng.choice([*levels, np.inf])).astype(np.float32), (0, 0), 0.6)
        shown, hidden = cover > 0.5, np.bincount(owners[at][cover > 0.5], minlength=len(areas))
        left = (np.bincount(owners.ravel(), minlength=len(areas)) - hidden) / areas
        if shown.sum() < LEAST_SHOWN * area or left[1:].min(initial=1) < LEAST_SHOWN or not is_free[at][shown].all():
            continue
        colours *= light * rng.uniform(0.75, 1.1)
        is_decoy = rng.random() < DECOY_SHARE and not hidden[1:].any() and not len(labels)
        if is_decoy:
            colours = np.roll(leaves, rng.integers(SIDE, size=2), (0, 1))[at] * rng.uniform(0.9, 1.3)
        else:
            owners[at][shown] = len(areas)
            areas.append(area)
        pixels[at] *= 1 - rng.uniform(0, 0.5) * cv2.GaussianBlur(cover, (0, 0), 2.5)[..., None]
        pixels[at] += (colours - pixels[at]) * cover[..., None]
    seen = through_camera(pixels.clip(0, 255), min(rng.uniform(0.45, 1.6), 1), rng)
    return seen, Detections.join([labels, boxes_around(owners)])


def _light(panicles: list[Array], lit_leaves: Array, rng: np.random.Generator) -> Array:
    """Gains that make the panicles about as bright as the lit leaves, and take them part way to their colour."""
    own = np.mean([panicle[panicle[..., 3] > 0, :3].mean(axis=0) for panicle in panicles], axis=0)
    green = min(lit_leaves[1] * rng.uniform(0.9, 1.3), BRIGHTEST) / own[1]
    tint = lit_leaves * (1.15, 1, 1) / lit_leaves[1] / (own / own[1])
    return green * tint.clip(0.6, 1.6) ** rng.uniform(0, 0.7)


def _any(choices: list, rng: np.random.Generator):
    return choices[rng.integers(len(choices))]


def _laid(panicle: Array, zoom: float, angle: float, place: Array) -> tuple[tuple, Array, Array, float] | None:
    """Its slices of the tile, its colours and cover there, and its whole area. None if it lies outside."""
    panicle = cv2.resize(panicle, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    reach = np.hypot(*panicle.shape[:2]) / 2 + 6
    low, high = ((place + side * reach).clip(0, SIDE).astype(int) for side in (-1, 1))
    if (high - low).min() < 8:
        return None
    middle = np.array(panicle.shape[1::-1]) / 2
    y, x = np.nonzero(panicle[..., 3] > 127)
    own_angle = np.degrees(0.5 * np.arctan2(2 * np.cov(x, y)[0, 1], x.var() - y.var()))
    matrix = cv2.getRotationMatrix2D(middle.tolist(), own_angle + angle, 1)
    matrix[:, 2] += place - low - middle
    size = (high - low).tolist()
    colours = cv2.warpAffine(panicle[..., :3], matrix, size, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    cover = cv2.warpAffine(panicle[..., 3].astype(np.float32) / 255, matrix, size)
    return np.s_[low[1] : high[1], low[0] : high[0]], colours, cover, float(len(x))
