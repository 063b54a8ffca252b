"""One HTML file, which needs nothing else, with a heat map of each mosaic and a picture of each plot."""

import base64
import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import shapely
from PIL import Image, ImageDraw

from ricecount.cores import map_in_threads
from ricecount.counting.flags import MEANINGS
from ricecount.counting.result import Count
from ricecount.detections import Array, Detections
from ricecount.fields.mosaic_plots import PlotCounts
from ricecount.images.mosaic import Mosaic
from ricecount.images.photo import encode_jpeg
from ricecount.images.windows import Window
from ricecount.results.overlay import WHITE, draw_dots

VIRIDIS = np.array([(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)])
ALL_PICTURES = 4500  # pixels: the side of a square that they would fill, which keeps the file near 10 MB
SMALLEST_PICTURE, LARGEST_PICTURE = 160, 900
SHOWN_APART = ("plot", "count", "area_m2", "per_m2", "covered", "plot_area_m2", "file", "model", "at_edge", "flags")


@dataclass(frozen=True)
class Section:
    result: Count
    span: tuple[float, float]  # of the colours
    view: tuple[float, ...]  # x, y, width, height
    heat: dict[str, Any] | None
    plots: list[dict[str, Any]]


def section_of(mosaic: Mosaic, result: Count, density: Array, side: int, plots: PlotCounts | None) -> Section:
    if not plots:
        span = _span(density)
        pixels = np.dstack([_colours(np.nan_to_num(density), span), 255 * np.isfinite(density)]).astype(np.uint8)
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        heat = {"data": _base64(file.getvalue()), "width": side * density.shape[1], "height": side * len(density)}
        return Section(result, span, (0, 0, result.width, result.height), heat, [])

    span = _span(np.array([row["per_m2"] for row in plots.rows], float))
    longest = min(max(ALL_PICTURES / math.sqrt(len(plots.rows)), SMALLEST_PICTURE), LARGEST_PICTURE)

    def describe(number: int) -> dict[str, Any]:
        row, shape = plots.rows[number], plots.shapes[number]
        is_counted = row["count"] is not None
        colour = _colours(np.array(row["per_m2"]), span) if is_counted else np.array([225] * 3)
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]
        found = result.detections[plots.panicles[number]]
        return {
            "row": row,
            "details": {
                name: value for name, value in row.items() if name not in SHOWN_APART and value not in ("", None)
            },
            "path": " ".join("M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in ring) + "Z" for ring in rings),
            "colour": "#" + bytes(colour.astype(np.uint8)).hex(),
            "is_dark": colour @ (0.3, 0.6, 0.1) < 140,
            "centre": shapely.get_coordinates(shape.point_on_surface())[0].round().tolist(),
            "letter": round(min(shape.area / shape.length * 1.2, math.sqrt(shape.area) / max(len(row["plot"]), 3))),
            "picture": _picture(mosaic, shape.bounds, rings, found, longest) if is_counted else None,
        }

    left, top, right, bottom = shapely.total_bounds(plots.shapes)
    return Section(
        result,
        span,
        (left, top, right - left, bottom - top),
        None,
        list(map_in_threads(describe, range(len(plots.rows)))),
    )


def report_html(sections: list[Section], notes: list[str]) -> bytes:
    template = jinja2.Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
    ramp = ", ".join("#" + bytes(colour.tolist()).hex() for colour in VIRIDIS)
    return template.render(sections=sections, notes=notes, ramp=ramp, meanings=MEANINGS).encode(errors="replace")


def _picture(mosaic: Mosaic, bounds: tuple[float, ...], rings: list[Array], found: Detections, longest: float) -> str:
    left, top, right, bottom = np.clip(bounds, 0, (mosaic.width, mosaic.height) * 2)
    scale = min(longest / max(right - left, bottom - top), 1)
    corner = np.minimum(np.array([left, top]) * scale, np.array(mosaic.size_at(scale)) - 1).astype(int)
    window = Window(
        int(corner[0]), int(corner[1]), math.ceil((right - left) * scale), math.ceil((bottom - top) * scale)
    )
    picture = Image.fromarray(mosaic.read(window, scale)[0])
    draw_dots(picture, found.scaled(scale, scale).shifted(*-corner))
    draw = ImageDraw.Draw(picture)
    for ring in rings:
        draw.line((ring * scale - corner).ravel().tolist(), WHITE, 2)
    return _base64(encode_jpeg(picture, 70))


def _span(values: Array) -> tuple[float, float]:
    """A few odd cells must not wash out the rest."""
    known = values[np.isfinite(values)]
    low, high = np.percentile(known, [1, 99], method="nearest").tolist() if len(known) else (0, 0)
    return low, max(high, low + 1)


def _colours(values: Array, span: tuple[float, float]) -> Array:
    return np.stack([np.interp(values, np.linspace(*span, len(VIRIDIS)), channel) for channel in VIRIDIS.T], -1)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
