"""A square's picture. It has none of the model's marks, which would lead the person who counts."""

import math

import numpy as np
from PIL import Image, ImageDraw

from ricecount.calibration.draws import Square
from ricecount.detections import Array, Detections
from ricecount.errors import LabelError
from ricecount.images.camera import Position
from ricecount.images.origin import Box, Origin, tile_jpeg

SURROUNDINGS = 0.25  # of a square's side: enough to see where a panicle on the line has its centre
SHORTEST_PICTURE = 500  # pixels
LINE, DIMMED = 2, 0.7


def view_of(box: Box, width: int, height: int) -> tuple[Box, int]:
    """The part of a picture of this size that is shown, and its zoom."""
    margin = round(SURROUNDINGS * max(box[2] - box[0], box[3] - box[1]))
    left, top, right, bottom = np.add(box, np.array([-1, -1, 1, 1]) * margin).clip(0, (width, height) * 2).tolist()
    return (left, top, right, bottom), math.ceil(SHORTEST_PICTURE / max(right - left, bottom - top))


def place_in_picture(square: Square) -> Box:
    left, top, right, bottom = (np.subtract(square.box, square.view[:2] * 2) * square.zoom).tolist()
    return left, top, right, bottom


def check_within(marks: Detections, square: Box, file: str) -> None:
    """A point on the line is within."""
    left, top, right, bottom = square
    for x, y in marks.centres.tolist():
        if not (left - LINE <= x <= right + LINE and top - LINE <= y <= bottom + LINE):
            raise LabelError(f"{file} has a point at {x:.0f}, {y:.0f}, outside the square: move or delete it")


def square_jpeg(square: Square, pixels: Array, picture: str, position: Position | None) -> bytes:
    """`pixels` are those of its view. Inside the line they stay as they are, so that a model can train on them."""
    shown, (left, top, right, bottom) = Image.fromarray(pixels), (within := place_in_picture(square))
    shown = shown.resize((shown.width * square.zoom, shown.height * square.zoom), Image.Resampling.BICUBIC)
    framed = shown.point(lambda value: round(DIMMED * value))
    ImageDraw.Draw(framed).rectangle((left - LINE, top - LINE, right + LINE - 1, bottom + LINE - 1), "white")
    framed.paste(shown.crop(within), within)
    return tile_jpeg(framed, Origin(ricecount=1, picture=picture, box=square.box, position=position, within=within))
