"""A photo with its boxes drawn on it."""

from PIL import Image, ImageDraw

from ricecount.counting.counter import Count
from ricecount.detections import Detections
from ricecount.images.photo import Photo, encode_jpeg

FOUND, TRUE = (255, 0, 200), (0, 255, 255)  # neither occurs in a field


def overlay_jpeg(photo: Photo, result: Count) -> bytes:
    return encode_jpeg(draw_overlay(photo, result.detections, f"{result.count} counted by {result.model}"), 85)


def draw_overlay(
    photo: Photo, found: Detections, caption: str, truth: Detections | None = None, longest: int = 3000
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
    size = max(picture.width // 70, 11)
    _, _, right, bottom = draw.textbbox((4, 2), caption, font_size=size)
    draw.rectangle((0, 0, right + 4, bottom + 4), fill="black")
    draw.text((4, 2), caption, fill="white", font_size=size)
    return picture
