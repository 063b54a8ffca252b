"""Rice plants as small flat facets. Ground positions are complex numbers, x + iy, in metres."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ricecount.datasets.paddy.field import Field
from ricecount.detections import Array

COLLAR = 0.65  # the height at which the flag leaf and the panicle leave the stem
REACH = 0.45  # plants this far outside the picture may lean into it
STRAW = np.array([205, 185, 95])
LEAF_DROPS = (0.0, 0.07, 0.16, 0.28)  # each tiller's leaves, by their distance below the collar
BRANCHES, GRAINS_A_BRANCH = 9, 13
WEED_LEAVES = 12


@dataclass(frozen=True)
class Facets:
    corners: Array  # [N, 4], complex
    heights: Array  # [N]
    slopes: Array  # [N], complex: the horizontal part of the unit normal
    colours: Array  # [N, 3]
    panicles: Array  # [N], the panicle that a grain belongs to, from 1; 0 for a leaf


def grow(field: Field, width: float, height: float, rng: np.random.Generator) -> Facets:
    """Everything that stands in a picture of this size, lowest first."""
    hills = _hills(field, width, height, rng)
    hill = np.repeat(np.arange(len(hills)), rng.poisson(field.tillers, len(hills)))
    outward = _scatter(len(hill), rng)
    nadir = complex(width * rng.uniform(-0.5, 1.5), height * rng.uniform(-0.5, 1.5))
    gust = field.lean * _turn(rng.uniform(0, math.tau)) + field.downwash * (hills - nadir)
    gust = (gust / np.maximum(np.abs(gust), 1) + 0.08 * _scatter(len(hills), rng))[hill]
    necks = hills[hill] + outward * field.splay * COLLAR / 2
    collars = COLLAR + rng.normal(0, 0.03, len(hills))[hill] + rng.normal(0, 0.05, len(hill))
    leans = gust + outward * field.splay

    headed = rng.random(len(hill)) < field.headed
    parts = [_leaves(field, necks - drop * leans, collars - drop, leans, rng) for drop in LEAF_DROPS]
    parts.append(_panicles(field, necks[headed], collars[headed] + field.panicle_rise, leans[headed], rng))
    if field.weeds:
        parts.append(_weeds(field, width, height, rng))
    columns = [np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)]
    everything = Facets(*columns)
    x, y = everything.corners[:, 0].real, everything.corners[:, 0].imag
    near = np.flatnonzero((np.abs(x - width / 2) < width / 2 + 0.06) & (np.abs(y - height / 2) < height / 2 + 0.06))
    order = near[np.argsort(everything.heights[near], kind="stable")]
    return Facets(*(column[order] for column in columns))


def _hills(field: Field, width: float, height: float, rng: np.random.Generator) -> Array:
    radius = math.hypot(width, height) / 2 + REACH
    along, across = np.meshgrid(np.arange(-radius, radius, field.hill_gap), np.arange(-radius, radius, field.row_gap))
    points = (along + 1j * across).ravel() * _turn(rng.uniform(0, math.pi)) + 0.015 * _scatter(along.size, rng)
    near = (np.abs(points.real) < width / 2 + REACH) & (np.abs(points.imag) < height / 2 + REACH)
    planted: Array = points[near & (rng.random(len(points)) > 0.04)]
    return planted + complex(width, height) / 2


def _leaves(field: Field, bases: Array, heights: Array, leans: Array, rng: np.random.Generator) -> Facets:
    """Each is two strips, folded along the midrib and twisting towards the tip."""
    count, along = len(bases), np.linspace(0, 1, 8)

    def each(mean: float, spread: float) -> Array:
        return rng.normal(mean, spread, (count, 1))

    tilts = leans + field.leaf_tilt * _scatter(count, rng)
    angles = np.abs(tilts)[:, None] + field.leaf_curl * rng.exponential(1, (count, 1)) * along**2
    headings = _turn(np.angle(tilts)[:, None] + each(0, 0.2) * along)
    spine, rise = _bend(bases, heights, angles.clip(max=2.6), headings, field.leaf_length * each(1, 0.2))
    rolls = each(0, 0.45) + each(0, 0.7) * along
    half_widths = field.leaf_width / 2 * each(1, 0.15) * np.sin(0.5 + (math.pi - 0.5) * along) ** 0.7

    dead = (rng.random((count, 1)) < field.yellowed) * (each(0.2, 0.5) + along[1:]).clip(0, 1)
    green = field.leaf_colour * each(1, 0.09)[..., None] * (1 + each(0, 0.1)[..., None] * (1, 0.2, -0.4))
    colours = green + (STRAW - green) * dead[..., None]
    strips = []
    for side in (-1, 1):
        facing = rolls + side * 0.3
        edge = spine + side * 1j * headings * half_widths * np.cos(facing)
        corners = np.stack([spine[:, :-1], spine[:, 1:], edge[:, 1:], edge[:, :-1]], -1)
        slopes = headings * (-np.cos(angles) * np.cos(facing) + 1j * np.sin(facing))
        strips.append((corners.reshape(-1, 4), rise[:, 1:].ravel(), slopes[:, 1:].ravel(), colours.reshape(-1, 3)))
    corners, tops, slopes, colours = map(np.concatenate, zip(*strips, strict=True))
    return Facets(corners, tops, slopes, colours, np.zeros(len(tops), int))


def _weeds(field: Field, width: float, height: float, rng: np.random.Generator) -> Facets:
    """Sprigs of short, broad leaves, some of which reach the canopy's top."""
    count, length = max(rng.poisson(field.weeds * width * height), 1), rng.uniform(0.02, 0.08)
    red, green, blue = np.multiply(field.leaf_colour, rng.uniform(0.9, 1.5)) * (rng.uniform(1, 1.3), 1, 1)
    weed = replace(field, leaf_length=length, leaf_width=length * rng.uniform(0.25, 0.7), leaf_tilt=1)
    places = (rng.uniform(0, width, count) + 1j * rng.uniform(0, height, count)).repeat(WEED_LEAVES)
    heights = rng.uniform(0.3, 1.3 * COLLAR, count).repeat(WEED_LEAVES) + rng.normal(0, 0.02, len(places))
    bases = places + length / 3 * _scatter(len(places), rng)
    return _leaves(replace(weed, leaf_colour=(red, green, blue)), bases, heights, np.zeros(len(places)), rng)


def _panicles(field: Field, necks: Array, heights: Array, leans: Array, rng: np.random.Generator) -> Facets:
    """Branches follow the arching axis, and part from it towards their tips."""
    count, along = len(necks), np.linspace(0, 1, 32)
    tilts = leans + field.panicle_tilt * _scatter(count, rng) * 0.7
    angles = np.abs(tilts)[:, None].clip(max=1.3) + field.panicle_droop * rng.uniform(0.5, 1.3, (count, 1)) * along
    headings = _turn(np.angle(tilts)[:, None] + rng.normal(0, 0.25 + 0.3 * field.panicle_droop, (count, 1)) * along)
    lengths = field.panicle_length * rng.normal(1, 0.12, (count, 1))
    axis, rise = _bend(necks, heights, angles.clip(max=2.8), headings, lengths)

    # From here arrays are [panicle, branch, grain].
    shape, panicle = (count, BRANCHES, GRAINS_A_BRANCH), np.arange(count)[:, None, None]
    out = np.linspace(0.1, 1, GRAINS_A_BRANCH)
    place = ((np.linspace(0, 0.55, BRANCHES)[:, None] + 0.45 * out) * (len(along) - 1)).astype(int)
    away = field.branch_spread * (0.7 * _scatter((count, BRANCHES, 1), rng) + 0.7 * _scatter((count, 1, 1), rng))
    centres = axis[panicle, place] + away * out * 0.45 * lengths[..., None]
    centres += field.panicle_girth * _scatter(shape, rng)
    pointing = headings[panicle, place] * np.sin(angles[panicle, place]) + away + 0.2 * _scatter(shape, rng)
    seen = np.abs(pointing).clip(0.5, 1)  # a grain that points at the camera is short
    outline = np.stack([seen, np.full(shape, 0.5j), -seen, np.full(shape, -0.5j)], -1) * field.grain_length * 0.6
    corners = centres[..., None] + _turn(np.angle(pointing))[..., None] * outline
    tint = rng.normal(1, 0.05, (count, 1, 1, 1)) * (1 + rng.normal(0, 0.05, (count, 1, 1, 1)) * (1, 0, -0.5))
    colours = field.grain_colour * tint * rng.normal(1, 0.05, (*shape, 1))
    return Facets(
        corners.reshape(-1, 4),
        (rise[panicle, place] + rng.normal(0, 0.004, shape)).ravel(),
        0.25 * _scatter(shape, rng).ravel(),
        colours.reshape(-1, 3),
        np.broadcast_to(panicle + 1, shape).ravel(),
    )


def _bend(bases: Array, heights: Array, angles: Array, headings: Array, lengths: Array) -> tuple[Array, Array]:
    """Positions and heights along curves, [curve, point]."""
    step = lengths / angles.shape[1]
    ground = bases[:, None] + (step * np.sin(angles) * headings).cumsum(1)
    return ground, heights[:, None] + (step * np.cos(angles)).cumsum(1)


def _turn(angle: Array | float) -> Array:
    return np.asarray(np.exp(1j * angle))


def _scatter(shape: int | tuple[int, ...], rng: np.random.Generator) -> Array:
    return rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
