"""A grid of plots drawn on its mosaic, to see that they fit and which variety each got."""

import math
import textwrap
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from ricecount.fields.grid import Grid
from ricecount.fields.numbering import GridPlot
from ricecount.images.mosaic import Mosaic
from ricecount.images.photo import encode_jpeg
from ricecount.images.windows import Window
from ricecount.results.overlay import FOUND, WHITE

MARGIN = 0.06  # of the grid's longer side
PLOT_PIXELS, SHORTEST, LONGEST = 90, 1600, 8000  # across a plot if they can be had, and along the picture
SMALLEST_LETTER, LARGEST_LETTER, LONGEST_LINE = 8, 40, 14


def grid_jpeg(grid: Grid, path: Path, mosaic_path: Path, bands: tuple[int, int, int] | None = None) -> bytes:
    """`path` is the grid's."""
    outlines = grid.outlines(path)
    mosaic = outlines.lend_crs(Mosaic.open(mosaic_path, bands), None)
    outlines.check_placed([mosaic])
    shapes = np.asarray(outlines.in_pixels(mosaic))
    bounds = shapely.total_bounds(shapes)
    margin = MARGIN * max(bounds[2:] - bounds[:2])
    bounds = np.clip(bounds + margin * np.array([-1, -1, 1, 1]), 0, (mosaic.width, mosaic.height) * 2)
    longest, narrow = max(bounds[2:] - bounds[:2]), np.median(2 * shapely.area(shapes) / shapely.length(shapes))
    scale = min(max(PLOT_PIXELS / narrow, SHORTEST / longest), LONGEST / longest, 1)
    left, top, right, bottom = (bounds * scale).tolist()
    window = Window(int(left), int(top), math.ceil(right - left), math.ceil(bottom - top))
    picture = Image.fromarray(mosaic.read(window, scale)[0])
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(LARGEST_LETTER)
    shapes = shapely.transform(shapes, lambda points: points * scale - (window.x, window.y))
    for shape in shapes:
        draw.line(shapely.get_coordinates(shape).ravel().tolist(), FOUND, 3)
    for plot, shape in zip(grid.plots, shapes, strict=True):
        label, (x1, y1, x2, y2) = _label(plot), shape.bounds
        _, _, width, height = draw.textbbox((0, 0), label, font)
        size = round(LARGEST_LETTER * min(0.85 * (x2 - x1) / max(width, 1), 0.7 * (y2 - y1) / max(height, 1), 1))
        style = {"anchor": "mm", "align": "center", "stroke_width": 2, "stroke_fill": "black"}
        draw.text(shape.centroid.coords[0], label, WHITE, font_size=max(size, SMALLEST_LETTER), **style)  # type: ignore[arg-type]
    return encode_jpeg(picture, 85)


def _label(plot: GridPlot) -> str:
    """Pillow's font has only ASCII, so a variety in another script is left out."""
    variety = plot.variety.replace("×", "x")
    names = str(plot.fields["plot"]), variety if variety.isascii() else ""
    return "\n".join(line for name in names for line in textwrap.wrap(name, LONGEST_LINE))
