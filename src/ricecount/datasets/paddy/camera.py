"""Lights the facets and photographs them from above."""

import math

import cv2
import numpy as np

from ricecount.datasets.paddy.field import Field
from ricecount.datasets.paddy.plants import Facets
from ricecount.detections import Array

GAMMA = 2.2
SKY = np.array([0.85, 0.95, 1.0], np.float32)
SUBPIXEL_BITS = 3


def draw(facets: Facets, width: int, height: int, pixel: float) -> Array:
    """The top facet at each pixel, from 1; 0 is the ground. `pixel` is a pixel's side in metres."""
    top = np.zeros((height, width), np.int32)
    points = np.stack([facets.corners.real, facets.corners.imag], -1) / pixel - 0.5
    for number, quad in enumerate((points * 2**SUBPIXEL_BITS).round().astype(np.int32), 1):
        cv2.fillConvexPoly(top, quad, (number,), cv2.LINE_8, SUBPIXEL_BITS)
    return top


def photograph(
    field: Field, facets: Facets, top: Array, pixel: float, size: tuple[int, int], rng: np.random.Generator
) -> Array:
    """RGB pixels of `size`, which may be smaller than `top`."""
    elevation, bearing = rng.uniform(0.6, 1.35), np.exp(1j * rng.uniform(0, math.tau))
    upright = np.sqrt(1 - np.abs(facets.slopes).clip(max=1) ** 2)

    def facing(angle: float) -> Array:
        return np.asarray((facets.slopes * np.conj(bearing)).real * math.cos(angle) + upright * math.sin(angle))

    canopy = np.percentile(facets.heights, 90) if len(facets.heights) else 0
    depth = (canopy - facets.heights).clip(min=-0.05)
    albedo = (facets.colours.clip(0) / 255) ** GAMMA
    shine = field.gloss * (facets.panicles == 0) * facing((elevation + math.pi / 2) / 2).clip(0, 1) ** 8
    skylit = (albedo * (0.7 + 0.3 * upright[:, None]) + 0.25 * shine[:, None] * SKY) * (1 - field.sun)
    sunlit = (albedo * (0.35 + 1.1 * np.abs(facing(elevation)))[:, None] + shine[:, None]) * field.sun

    def at_pixels(values: Array) -> Array:
        return np.insert(values, 0, 0, axis=0).astype(np.float32).take(top, axis=0)

    heights = at_pixels(facets.heights)
    sunshine = _sunshine(heights, pixel, elevation, complex(bearing))[..., None]
    light = at_pixels(skylit * np.exp(-field.gloom * depth)[:, None])
    light += at_pixels(sunlit * np.exp(-field.gloom * depth / 2)[:, None]) * sunshine
    # Neighbours that stand higher hide some of the sky.
    light *= (1 - 2 * (cv2.blur(heights, (math.ceil(0.02 / pixel),) * 2) - heights)).clip(0.5, 1)[..., None]
    ground = _ground(field, top.shape, pixel, sunshine, rng) * np.float32(math.exp(-field.gloom * canopy / 2))
    light = cv2.resize(np.where(top[..., None] > 0, light, ground), size, interpolation=cv2.INTER_AREA)

    light = light * (0.8 + 0.4 * clouds(light.shape, size[0] * rng.uniform(0.3, 1), rng))[..., None]
    highlights = np.percentile(light[::3, ::3, 1], 97)
    toned = np.tanh(1.2 * field.exposure * (light.clip(0) / highlights) ** (field.contrast / GAMMA)) * 1.05
    toned = cv2.GaussianBlur(toned, (0, 0), 0.5) * 255 + 2 * rng.standard_normal(toned.shape, np.float32)
    return np.asarray(toned.clip(0, 255), np.uint8)


def clouds(shape: tuple[int, ...], size: float, rng: np.random.Generator) -> Array:
    """Smooth noise from 0 to 1, with features of about `size` pixels."""
    coarse = rng.random((int(shape[0] / size) + 2, int(shape[1] / size) + 2), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC).clip(0, 1)


def _sunshine(heights: Array, pixel: float, elevation: float, bearing: complex) -> Array:
    """0 where a ray towards the sun meets a facet. Facets are thin, so the ray may pass beneath one."""
    shaded = np.zeros(heights.shape, bool)
    for distance in np.geomspace(0.008, 0.16, 8).tolist():
        shift = bearing * distance / pixel
        blocker = np.roll(heights, (-round(shift.imag), -round(shift.real)), (0, 1))
        shaded |= np.abs(blocker - heights - 1.4 * distance * math.tan(elevation)) < 0.5 * distance
    return cv2.blur((~shaded).astype(np.float32), (3, 3))


def _ground(field: Field, shape: tuple[int, ...], pixel: float, sunshine: Array, rng: np.random.Generator) -> Array:
    mud = 0.4 + 0.7 * clouds(shape, 0.2 / pixel, rng) + 0.5 * clouds(shape, 0.01 / pixel, rng)
    glint = field.glint * clouds(shape, 0.15 / pixel, rng) ** 3
    colour = (np.array(field.ground_colour, np.float32) / 255) ** GAMMA
    return np.asarray(mud[..., None] * colour * (1 + field.sun * sunshine) + glint[..., None] * SKY)
