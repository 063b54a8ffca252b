"""The report's maps: the plots as SVG shapes, or a mosaic's density as a picture."""

import base64
import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely
from PIL import Image

from ricecount.detections import Array
from ricecount.fields.layout import places_of
from ricecount.fields.series import Series
from ricecount.results.colours import Key

SIDE = 10_000  # of the map's longer side, in its own units
LETTER_WIDTH, LARGEST_LETTER = 0.68, 300  # a share of its height, and that height
LONGEST_LABEL = 14


def plot_shapes(series: Series, outlines: Mapping[str, str]) -> tuple[tuple[int, int], dict[str, dict[str, Any]]]:
    """The map's size, and its plots by id. Without outlines, the book's rows and columns place them."""
    placed = {plot: shapely.from_wkb(outline) for plot, outline in outlines.items()} or _in_a_grid(series)
    if not placed:
        return (0, 0), {}
    left, top, right, bottom = shapely.total_bounds(list(placed.values()))
    scale = SIDE / max(right - left, bottom - top)
    shapes = shapely.transform(list(placed.values()), lambda points: (points - (left, top)) * scale)
    size = round((right - left) * scale), round((bottom - top) * scale)
    return size, {plot: _drawn(plot, shape) for plot, shape in zip(placed, shapes, strict=True)}


def heat_map(density: Array, key: Key) -> str:
    """A PNG in base64."""
    alpha = np.isfinite(density) * np.uint8(255)
    Image.fromarray(np.dstack([key.colours(np.nan_to_num(density)), alpha])).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def _in_a_grid(series: Series) -> dict[str, Any]:
    """Nothing where plots share a place, as when each block counts its rows from 1."""
    places = {plot: place for plot, place in zip(series.plots, places_of(series.cells), strict=True) if place}
    if len(set(places.values())) < len(places):
        return {}
    return {plot: shapely.box(1.5 * column, row, 1.5 * column + 1.5, row + 1) for plot, (row, column) in places.items()}


def _drawn(plot: str, shape: Any) -> dict[str, Any]:
    """Its label runs along it, and keeps the end of a long id, which is where ids differ."""
    label = plot if len(plot) <= LONGEST_LABEL else "…" + plot[1 - LONGEST_LABEL :]
    corners = shapely.get_coordinates(shapely.oriented_envelope(shape))
    sides = sorted(np.diff(corners[:3], axis=0).tolist(), key=lambda side: math.hypot(*side))

    def letter(along: list[float], across: list[float]) -> float:
        fitting = 0.9 * math.hypot(*along) / (LETTER_WIDTH * max(len(label), 2))
        return float(min(fitting, 0.55 * math.hypot(*across), LARGEST_LETTER))

    level, upright = sorted(sides, key=lambda side: abs(side[1]) / (math.hypot(*side) or 1))
    along, across = (upright, level) if letter(upright, level) > 1.5 * letter(level, upright) else (level, upright)
    rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(shape)))
    return {
        "path": "".join("M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in ring[:-1].tolist()) + "Z" for ring in rings),
        "label": label,
        "centre": shapely.get_coordinates(shape.point_on_surface())[0].round().astype(int).tolist(),
        "letter": round(letter(along, across)),
        "turn": round((np.degrees(np.arctan2(along[1], along[0])) + 91) % 180 - 91),
    }
