"""A photo with its boxes drawn on it."""

from PIL import Image, ImageDraw

from ricecount.counting.options import Outline
from ricecount.counting.result import Count
from ricecount.detections import Detections
from ricecount.images.photo import Picture, encode_jpeg

FOUND, TRUE, REGION = (255, 0, 200), (0, 255, 255), (255, 255, 255)  # none occurs in a field


def overlay_jpeg(photo: Picture, result: Count) -> bytes:
    density = "" if result.per_m2 is None else f", {result.per_m2:.1f} a square metre,"
    caption = f"{result.count} counted{density} by {result.model}"
    return encode_jpeg(draw_overlay(photo, result.detections, caption, region=result.region), 85)


def draw_overlay(
    photo: Picture,
    found: Detections,
    caption: str,
    truth: Detections | None = None,
    longest: int = 3000,
    region: Outline | None = None,
) -> Image.Image:
    """A large photo is halved until it fits, which a JPEG decoder does almost for free."""
    scale = 1.0
    while max(photo.width, photo.height) * scale > longest:
        scale /= 2
    picture = Image.fromarray(photo.pixels(scale))
    draw = ImageDraw.Draw(picture)
    for detections, colour, width in ((truth, TRUE, 1), (found, FOUND, 2)):
        for box in detections.scaled(scale, scale).boxes.tolist() if detections else []:
            draw.rectangle(box, outline=colour, width=width)
    if region:
        draw.polygon([(x * scale, y * scale) for x, y in region], outline=REGION, width=3)
    size = max(picture.width // 70, 11)
    _, _, right, bottom = draw.textbbox((4, 2), caption, font_size=size)
    draw.rectangle((0, 0, right + 4, bottom + 4), fill="black")
    draw.text((4, 2), caption, fill="white", font_size=size)
    return picture
