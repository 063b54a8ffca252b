"""Where a tile was cut from. It is kept in the JPEG's comment, and so goes wherever the file does."""

import io
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from PIL import Image
from pydantic import BaseModel, ValidationError

from ricecount.detections import Array
from ricecount.images.camera import Position
from ricecount.images.photo import Photo
from ricecount.images.windows import Window

if TYPE_CHECKING:
    from ricecount.images.mosaic import Mosaic

Box = tuple[int, int, int, int]

QUALITY = 98


class Origin(BaseModel, frozen=True):
    ricecount: Literal[1]  # the format
    picture: str  # as from `picture_id`
    box: Box  # the ground that is to be labelled, in the picture's pixels
    position: Position | None = None
    within: Box | None = None  # where that ground is in this file, if the file also shows its surroundings


def picture_id(size: int, crc32: int) -> str:
    return f"{crc32:08x}-{size}"


def origin_of(photo: Photo) -> Origin:
    """A file that names no other is its own."""
    assert isinstance(photo.source, bytes)
    if photo.is_jpeg:
        with suppress(ValidationError):  # most comments are a camera's
            return Origin.model_validate_json(Image.open(io.BytesIO(photo.source)).info.get("comment", b""))
    whole = picture_id(len(photo.source), zlib.crc32(photo.source))
    return Origin(ricecount=1, picture=whole, box=(0, 0, photo.width, photo.height))


def cut_out(picture: Photo | Mosaic, boxes: Iterable[Box]) -> list[Array]:
    """A photo is decoded once, and of a mosaic only these parts are read."""
    windows = [Window(left, top, right - left, bottom - top) for left, top, right, bottom in boxes]
    if not isinstance(picture, Photo):
        return [picture.patch(window, 1) for window in windows]
    pixels = picture.pixels()
    return [pixels[window.slices] for window in windows]


def tile_jpeg(tile: Image.Image, origin: Origin) -> bytes:
    comment = origin.model_dump_json(exclude_none=True)
    tile.save(file := io.BytesIO(), "JPEG", quality=QUALITY, subsampling=0, comment=comment)
    return file.getvalue()
