"""A small picture of a plot for the report, with its outline and a dot on each panicle."""

import io
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from PIL import Image, ImageDraw

from ricecount.counting.density import frame_of
from ricecount.counting.result import Count
from ricecount.detections import Array, Detections
from ricecount.images.photo import Photo
from ricecount.images.windows import Window
from ricecount.results.overlay import WHITE, draw_dots

if TYPE_CHECKING:
    from ricecount.images.mosaic import Mosaic

QUALITY = 70
SHORTEST_DOTTED = 12  # pixels: dots would hide shorter panicles


def view_in_photo(path: Path, result: Count, longest: int) -> bytes:
    photo = Photo.open(path)
    scale = min(longest / max(photo.width, photo.height), 2)
    outline = shapely.transform(frame_of(result), lambda points: points * scale) if result.region else None
    return marked_jpeg(photo.pixels(scale), outline, result.detections.scaled(scale, scale))


def view_in_mosaic(mosaic: Mosaic, outline: Any, found: Detections, panicles: Array, longest: int) -> bytes:
    """`panicles` are the plot's, as indices into `found`."""
    left, top, right, bottom = np.clip(outline.bounds, 0, (mosaic.width, mosaic.height) * 2)
    scale = min(longest / max(right - left, bottom - top), 1)
    corner = np.minimum(np.array([left, top]) * scale, np.array(mosaic.size_at(scale)) - 1).astype(int)
    size = math.ceil((right - left) * scale), math.ceil((bottom - top) * scale)
    return marked_jpeg(
        mosaic.read(Window(int(corner[0]), int(corner[1]), *size), scale)[0],
        shapely.transform(outline, lambda points: points * scale - corner),
        found[panicles].scaled(scale, scale).shifted(*-corner),
    )


def marked_jpeg(pixels: Array, outline: Any, found: Detections) -> bytes:
    """The outline, if there is one, and the panicles are in the same pixels."""
    picture = Image.fromarray(pixels)
    if is_dotted := bool(found) and np.median(found.sizes.max(axis=1)) >= SHORTEST_DOTTED:
        draw_dots(picture, found)
    for ring in shapely.get_rings(shapely.get_parts(outline)):
        ImageDraw.Draw(picture).line(shapely.get_coordinates(ring).ravel().tolist(), WHITE, 2)
    # Colour at half the resolution would turn the dots grey.
    picture.save(file := io.BytesIO(), "JPEG", quality=QUALITY, optimize=True, subsampling=0 if is_dotted else 2)
    return file.getvalue()
