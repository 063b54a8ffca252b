"""A seeded paddy seen from above: hills in rows over water, with leaves and panicles that hide one another."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ricecount.cores import map_in_threads
from ricecount.datasets.notes import CREDIT_FILE
from ricecount.detections import Array, Detections
from ricecount.labels.folder import write_labelled

CREDIT = "Simulated rice, drawn by ricecount's paddy simulator.\n"
MIN_VISIBLE = 0.3  # a panicle that shows less of itself than this is not labelled

LEAF_GREEN, LEAF_YELLOW = np.array([62, 118, 48]), np.array([138, 150, 58])
GRAIN_GREEN, GRAIN_GOLD = np.array([168, 190, 104]), np.array([214, 184, 104])
WATER, SKY = np.array([44, 46, 34]), np.array([104, 112, 112])

Shape = tuple[Array, Array]  # an outline [points, 2] and its colour


@dataclass(frozen=True)
class Organ:
    height: float  # 0 at the water, 1 at the top of the canopy
    shapes: list[Shape]
    is_panicle: bool = False


def write_sample(folder: Path, frames: int = 10, width: int = 3456, height: int = 2240, length: float = 128) -> None:
    """Writes frames with their labels. `length` is a panicle's, in pixels."""

    def write(seed: int) -> None:
        write_labelled(folder, f"paddy_{seed:02}", *simulate(width, height, length, seed)[:2])

    list(map_in_threads(write, range(frames)))
    (folder / CREDIT_FILE).write_text(CREDIT)


def simulate(width: int, height: int, length: float, seed: int) -> tuple[Array, Detections, Array]:
    """RGB pixels, the box around what shows of each panicle, and a mask of which label owns each pixel, from 1."""
    rng = np.random.default_rng(seed)
    ripeness, tillers = rng.uniform(0, 1), rng.uniform(3, 8)
    organs = [
        organ for hill in _hills(width, height, length, rng) for organ in _plant(hill, length, ripeness, tillers, rng)
    ]

    glint = _clouds(width, height, length, rng)[..., None] ** 3
    pixels = (WATER + (SKY - WATER) * glint).astype(np.uint8)
    owner = np.zeros((height, width), np.uint16)
    full_areas = [0]
    for organ in sorted(organs, key=lambda organ: organ.height):
        light = 0.4 + 0.7 * organ.height
        for outline, colour in organ.shapes:
            cv2.fillPoly(pixels, [outline], (colour * light).tolist(), cv2.LINE_AA)
            cv2.fillPoly(owner, [outline], [len(full_areas) if organ.is_panicle else 0])
        if organ.is_panicle:
            full_areas.append(_area(organ))

    sunlight = (0.8 + 0.4 * _clouds(width, height, 8 * length, rng))[..., None] * np.float32(rng.uniform(0.85, 1.1))
    photo = cv2.GaussianBlur(pixels, (0, 0), length / 150) * sunlight + 3 * rng.standard_normal(
        pixels.shape, np.float32
    )
    return photo.clip(0, 255).astype(np.uint8), *_labels(owner, np.array(full_areas))


def _hills(width: int, height: int, length: float, rng: np.random.Generator) -> Array:
    reach, turn = math.hypot(width, height) / 2 + 2 * length, rng.uniform(0, math.pi)
    along, across = np.meshgrid(np.arange(-reach, reach, 2.4 * length), np.arange(-reach, reach, 3.2 * length))
    points = (along + 1j * across).ravel() * np.exp(1j * turn)
    near = (np.abs(points.real) < width / 2 + 2 * length) & (np.abs(points.imag) < height / 2 + 2 * length)
    planted = near & (rng.random(len(points)) > 0.06)
    return points[planted] + (width + 1j * height) / 2


def _plant(hill: complex, length: float, ripeness: float, tillers: float, rng: np.random.Generator) -> list[Organ]:
    """Points are complex numbers, x + iy."""
    organs = []
    for _ in range(rng.integers(35, 55)):
        spine, _ = _arc(hill, length * rng.uniform(-0.15, 0.4), length * rng.uniform(1.2, 2.6), 0.5, 12, rng)
        taper = np.sin(np.linspace(0.5, math.pi, len(spine))) ** 0.7
        colour = _mix(LEAF_GREEN, LEAF_YELLOW, ripeness * rng.random() + rng.normal(0, 0.12))
        blade = _ribbon(spine, length * rng.uniform(0.035, 0.06) * taper)
        midrib = _ribbon(spine, length * 0.006 * taper)
        organs.append(Organ(rng.beta(1.6, 2.2), [(blade, colour), (midrib, colour * 1.15)]))
    for _ in range(rng.poisson(tillers)):
        spine, headings = _arc(hill, length * rng.uniform(0.3, 1.2), length * rng.uniform(0.7, 1.2), 0.9, 22, rng)
        colour = _mix(GRAIN_GREEN, GRAIN_GOLD, ripeness + rng.normal(0, 0.15))
        shapes = [(_ribbon(spine, np.full(len(spine), length * 0.012)), colour * 0.7)]
        spread = length * 0.05 * np.sin(np.linspace(0.4, 2.9, len(spine)))
        for point, heading, room in zip(spine.repeat(3), headings.repeat(3), spread.repeat(3), strict=True):
            centre = point + 1j * heading * rng.normal(0, room)
            grain = centre + heading * np.exp(1j * rng.normal(0, 0.35)) * length * _GRAIN
            shapes.append((_outline(grain), colour * rng.uniform(0.75, 1.15)))
        organs.append(Organ(rng.uniform(0.55, 1), shapes, is_panicle=True))
    return organs


_GRAIN = 0.04 * np.cos(np.arange(8) * math.pi / 4) + 0.019j * np.sin(np.arange(8) * math.pi / 4)


def _arc(
    hill: complex, distance: float, length: float, bend: float, points: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A curve that starts `distance` from the hill and leans away from it, with its unit headings."""
    outward = rng.uniform(0, 2 * math.pi)
    headings = np.exp(1j * (outward + rng.normal(0, 0.4) + np.linspace(0, rng.normal(0, bend), points)))
    return hill + distance * np.exp(1j * outward) + headings.cumsum() * length / points, headings


def _ribbon(spine: Array, half_widths: Array) -> Array:
    tangent = np.gradient(spine)
    side = 1j * tangent / np.abs(tangent) * half_widths
    return _outline(np.concatenate([spine + side, (spine - side)[::-1]]))


def _outline(points: Array) -> Array:
    return np.column_stack([points.real, points.imag]).round().astype(np.int32)


def _mix(start: Array, end: Array, share: float) -> Array:
    return start + (end - start) * min(max(share, 0), 1)


def _clouds(width: int, height: int, size: float, rng: np.random.Generator) -> Array:
    coarse = rng.random((int(height / size) + 2, int(width / size) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


def _area(organ: Organ) -> int:
    points = np.vstack([outline for outline, _ in organ.shapes])
    corner = points.min(axis=0)
    canvas = np.zeros(tuple(points.max(axis=0) - corner + 1)[::-1], np.uint8)
    for outline, _ in organ.shapes:
        cv2.fillPoly(canvas, [outline - corner], [1])
    return int(canvas.sum())


def _labels(owner: Array, full_areas: Array) -> tuple[Detections, Array]:
    rows, columns = np.nonzero(owner)
    panicle, corners = owner[rows, columns], np.column_stack([columns, rows])
    low, high = np.full((len(full_areas), 2), np.inf), np.zeros((len(full_areas), 2))
    np.minimum.at(low, panicle, corners)
    np.maximum.at(high, panicle, corners + 1)
    shows = np.bincount(panicle, minlength=len(full_areas)) > MIN_VISIBLE * full_areas
    return Detections.certain(np.hstack([low, high])[shows]), (shows.cumsum() * shows).astype(np.uint16)[owner]
