"""From a file's bytes, or an array, to 8-bit RGB."""

import io
import math
import re
import struct
from typing import IO

import numpy as np
import pillow_heif
import simplejpeg
from PIL import Image
from PIL.Image import open as open_image  # bound now, as Ultralytics replaces it on import

from ricecount.detections import Array
from ricecount.errors import ImageError
from ricecount.images.windows import BLANK

pillow_heif.register_heif_opener()

DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)
_FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF"]
# libjpeg's other warnings are about harmless quirks, such as the stray bytes that some phones write.
_LOST_PIXELS = ("premature end", "bad huffman", "bad arithmetic", "instead of rst")


def read_header(file: IO[bytes]) -> tuple[Image.Image, Image.Exif]:
    header = open_image(file, formats=_FORMATS)
    return header, Image.Image.getexif(header)  # a PNG's own method would decode the whole picture


def decode_jpeg(data: bytes, at_least: tuple[int, int]) -> Array:
    try:
        return np.asarray(simplejpeg.decode_jpeg(data, min_width=at_least[0], min_height=at_least[1]))
    except ValueError as error:
        if any(sign in str(error).lower() for sign in _LOST_PIXELS):
            raise
        return decode_any(data)  # Pillow is slower, but puts up with quirks


def decode_any(data: bytes) -> Array:
    image = open_image(io.BytesIO(data), formats=_FORMATS)
    if image.mode.startswith("I;16"):
        return to_rgb(np.asarray(image).astype(np.uint16))
    if image.mode in ("I", "F"):
        raise ImageError("32-bit pixels have no fixed brightness range; save the picture with 8 or 16 bits")
    is_deep_colour = re.search(r";16[BLN]", str(image.tile))
    pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    if is_deep_colour and pixels[..., :3].max() < 64:  # Pillow keeps only the high byte of these
        raise ImageError(
            "its 16-bit colours fill under a quarter of their range, as a camera's 12 bits do: save it with 8 bits"
        )
    return to_rgb(pixels)


def to_rgb(array: Array) -> Array:
    """From grey, RGB or RGBA, with 8 or 16 bits. Transparent pixels become blank."""
    array = np.atleast_3d(array)
    colours = array[..., :3]
    if array.dtype == np.uint16:
        colours = to_eight_bits(colours, white_level(int(colours.max())))
    if array.shape[2] == 4:
        return np.where(array[..., 3:] <= np.iinfo(array.dtype).max // 2, np.uint8(BLANK), colours)
    return colours.repeat(3, axis=2) if array.shape[2] == 1 else colours


def white_level(brightest: int) -> int:
    """Sixteen-bit pictures often hold 10, 12 or 14 bits."""
    return int(2 ** max(2 * math.ceil((brightest or 65535).bit_length() / 2), 8)) - 1


def to_eight_bits(values: Array, white: int) -> Array:
    eight: Array = (np.minimum(values, white) >> (white.bit_length() - 8)).astype(np.uint8)
    return eight
