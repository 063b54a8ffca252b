"""A picture with its panicles marked."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw

from ricecount.counting.options import Corners
from ricecount.counting.result import Count, Part
from ricecount.detections import Detections
from ricecount.fields.rows import flag_cell
from ricecount.images.photo import Picture, encode_jpeg

Style = Literal["dots", "boxes"]

FOUND, TRUE, WHITE = (255, 0, 200), (0, 255, 255), (255, 255, 255)  # none occurs in a field
ENLARGED_BELOW = 700  # pixels along the longer side
DOT_SHARE, SMALLEST_DOT, LARGEST_DOT = 0.22, 5, 18  # a dot's width: of the median panicle's length, and in pixels


def overlay_jpeg(photo: Picture, result: Count, style: Style = "dots") -> bytes:
    halves = f" ({result.at_edge} at the edge count half)" if result.at_edge else ""
    density = "" if result.per_m2 is None else f", {result.per_m2:.1f} a square metre{halves},"
    flags = f". Flagged: {flag_cell(result.flags)}" if result.flags else ""
    caption = f"{result.count} counted{density} by {result.model}{flags}"
    outlines = [result.region] if result.region else _rings_of(result.parts) if result.parts else []
    return encode_jpeg(draw_overlay(photo, result.detections, caption, outlines=outlines, style=style), 85)


def _rings_of(parts: list[Part]) -> list[Corners]:
    import shapely  # late, as most counts are of whole pictures

    rings = shapely.get_rings(shapely.get_parts(shapely.from_wkb([part.outline for part in parts])))
    return [tuple(ring.coords) for ring in rings]


def draw_overlay(
    photo: Picture,
    found: Detections,
    caption: str,
    truth: Detections | None = None,
    longest: int = 3000,
    outlines: Sequence[Corners] = (),
    style: Style = "boxes",
) -> Image.Image:
    """A small photo is doubled until its marks have room. A large one is halved, which a JPEG decoder does cheaply."""
    scale, side = 1.0, max(photo.width, photo.height)
    while side * scale < ENLARGED_BELOW:
        scale *= 2
    while side * scale > longest:
        scale /= 2
    picture = Image.fromarray(photo.pixels(scale))
    draw = ImageDraw.Draw(picture)
    for box in truth.scaled(scale, scale).boxes.tolist() if truth else []:
        draw.rectangle(box, outline=TRUE)
    if style == "dots":
        draw_dots(picture, found.scaled(scale, scale))
    else:
        for box in found.scaled(scale, scale).boxes.tolist():
            draw.rectangle(box, outline=FOUND, width=2)
    for corners in outlines:
        draw.polygon([(x * scale, y * scale) for x, y in corners], outline=WHITE, width=3)
    draw_caption(picture, caption)
    return picture


def draw_caption(picture: Image.Image, caption: str) -> None:
    draw, size = ImageDraw.Draw(picture), max(picture.width // 70, 14)
    _, _, right, bottom = draw.textbbox((4, 2), caption, font_size=size)
    draw.rectangle((0, 0, right + 4, bottom + 4), fill="black")
    draw.text((4, 2), caption, fill="white", font_size=size)


def draw_dots(picture: Image.Image, found: Detections) -> None:
    """Dots of one size. A white rim shows them on dark leaves, and their colour on pale panicles."""
    if not found:
        return
    width = round(np.clip(DOT_SHARE * np.median(found.sizes.max(axis=1)), SMALLEST_DOT, LARGEST_DOT).item())
    # Pillow does not smooth a circle's edge, so the dot is drawn large and reduced.
    large = Image.new("RGBA", (8 * width, 8 * width))
    ImageDraw.Draw(large).ellipse((0, 0, 8 * width - 1, 8 * width - 1), FOUND, WHITE, width)
    dot = large.reduce(8)
    for x, y in (found.centres - width / 2).round().astype(int).tolist():
        picture.paste(dot, (x, y), dot)
