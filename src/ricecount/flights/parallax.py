"""How far above the given canopy the photos themselves put it: where two of them look alike.

This only checks the user's elevation. It finds leaves as readily as panicles, so it never takes its place.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageFilter

from ricecount.cameras.projection import Pose
from ricecount.cores import map_in_threads
from ricecount.detections import Array
from ricecount.errors import ImageError
from ricecount.flights.sights import Sights
from ricecount.images.photo import Photo

PAIRS, FEWEST_PAIRS = 5, 2
WIDTH = 400  # pixels: so coarse that wind and a gimbal's error hardly show
FINE, COARSE = 1.2, 10  # pixels: the blurs between which texture is compared
PATCH = 0.25  # of a photo's longer side
PATCH_POINTS, FEWEST_POINTS = 24, 60  # along its side; and in all, on a plot
SHORTEST_BASE = 0.06  # of the ground along a photo: between closer ones, too little shifts
LEAST_SHIFT = 10  # pixels
LEAST_LIKENESS, LEAST_LEAD = 0.55, 0.15  # correlations: the best, and its lead on any other height's
SAME_HEIGHT = 0.06  # as a share of it


def canopy_error(sights: Sights, photos: Mapping[int, Path]) -> tuple[float, float] | None:
    """Metres to add to the canopy's elevation, and the cameras' height above that. None if the photos do not tell."""

    def measure(pair: tuple[int, int, int]) -> tuple[float, float] | None:
        plot, first, second = pair
        with suppress(ImageError):  # counting will report it
            height = _height(sights, plot, first, second, _texture(photos[first]), _texture(photos[second]))
            return None if height is None else (sights.height(first, plot) - height, height)
        return None

    # With a canopy that is far too low, photos that seem close together do not overlap at all.
    for base in (SHORTEST_BASE, SHORTEST_BASE / 20):
        if (
            len(found := list(filter(None, map_in_threads(measure, _pairs(sights, list(photos), base)))))
            >= FEWEST_PAIRS
        ):
            error, height = np.median(found, axis=0).tolist()
            if sum(abs(own - error) < SAME_HEIGHT * height for own, _ in found) > len(found) / 2:
                return error, height
    return None


def _pairs(sights: Sights, photos: list[int], shortest_base: float) -> list[tuple[int, int, int]]:
    """A plot, a photo above it, and its neighbour. They are chosen across the ground, as the height is in doubt."""
    places, below = sights.positions[photos, :2], sights.below[photos]
    distances = np.hypot(*(places - sights.canopy.centres[below, :2]).T)
    above = np.sort(np.argsort(distances, kind="stable")[: max(len(photos) // 4, PAIRS)])
    pairs = []
    for own in above[np.unique(np.linspace(0, len(above) - 1, PAIRS).astype(int))]:
        plot, bases = int(below[own]), np.hypot(*(places - places[own]).T)
        bases[bases <= shortest_base * _span(sights.poses[photos[own]]) * abs(sights.heights[photos[own]])] = np.inf
        pairs += [(plot, photos[own], photos[bases.argmin()])] if np.isfinite(bases).any() else []
    return pairs


def _span(pose: Pose) -> float:
    """The ground along the photo's longer side, for each metre of height."""
    return max(pose.intrinsics.width, pose.intrinsics.height) / pose.intrinsics.focal_pixels


def _texture(path: Path) -> Array:
    photo = Photo.open(path)
    grey = Image.fromarray(photo.pixels(WIDTH / max(photo.width, photo.height))).convert("L")
    fine, coarse = (np.asarray(grey.filter(ImageFilter.GaussianBlur(radius)), float) for radius in (FINE, COARSE))
    return np.asarray(fine - coarse)


def _height(sights: Sights, plot: int, first: int, second: int, own: Array, other: Array) -> float | None:
    """That of the first camera, at which a patch of its photo best fits the second."""
    pose, neighbour, canopy = sights.poses[first], sights.poses[second], sights.canopy
    ideal = PATCH * _span(pose) * (np.indices((PATCH_POINTS,) * 2).reshape(2, -1).T / (PATCH_POINTS - 1) - 0.5)
    rays = pose.rays(ideal)
    # Alleys lie lower, so they are left out where that leaves enough.
    on_the_plot = shapely.contains_xy(canopy.shapes[plot], *canopy.hit(plot, pose.position, rays).T)
    rays = rays[on_the_plot] if on_the_plot.sum() >= FEWEST_POINTS else rays
    descents = rays @ np.append(canopy.planes[plot, :2], -1)
    if descents.min() <= 0:
        return None
    shifts = np.arange(LEAST_SHIFT, 0.7 * WIDTH, 0.7)
    heights = WIDTH / _span(pose) * np.linalg.norm(pose.position - neighbour.position) / shifts
    points = pose.position + heights[:, None, None] * (rays / descents[:, None])

    patch = _sampled(own, pose, pose.position + rays)
    swept = _sampled(other, neighbour, points.reshape(-1, 3)).reshape(len(heights), -1)
    patch, swept = patch - patch.mean(), swept - swept.mean(axis=1, keepdims=True)
    likeness = np.nan_to_num(swept @ patch / (np.linalg.norm(swept, axis=1) * np.linalg.norm(patch) + 1e-9))
    best = likeness.argmax()
    rival = likeness[np.abs(shifts - shifts[best]) > COARSE].max()
    if not best or likeness[best] < max(LEAST_LIKENESS, rival + LEAST_LEAD):
        return None
    return float(heights[best] + (canopy.centres[plot, :2] - pose.position[:2]) @ -canopy.planes[plot, :2])


def _sampled(texture: Array, pose: Pose, points: Array) -> Array:
    """NaN for points that the photo does not show."""
    lens, ideal = pose.intrinsics, pose.to_ideal(points)
    ideal[np.square(ideal).sum(axis=1) > np.square(lens.border).sum(axis=1).max()] = np.nan
    places = lens.to_pixels(ideal) * texture.shape[::-1] / (lens.width, lens.height) - 0.5
    is_shown = ((places >= 0) & (places < np.subtract(texture.shape[::-1], 1))).all(axis=1)
    (right, down), (x, y) = (each.T for each in np.modf(places[is_shown]))
    x, y, values = x.astype(int), y.astype(int), np.full(len(points), np.nan)
    upper, lower = (texture[row, x] * (1 - right) + texture[row, x + 1] * right for row in (y, y + 1))
    values[is_shown] = upper * (1 - down) + lower * down
    return values
