"""From a file's bytes, or an array, to 8-bit RGB, or RGBA where it may have gaps."""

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
from ricecount.images.gaps import CORNER, border_colours, plain_areas
from ricecount.images.windows import BLANK

pillow_heif.register_heif_opener()

DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)
GLINT = 1  # percent of a picture's values, which may lie beyond its range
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
        return from_array(np.asarray(image).astype(np.uint16))
    if image.mode in ("I", "F"):
        raise ImageError("32-bit pixels have no fixed brightness range; save the picture with 8 or 16 bits")
    is_deep_colour = re.search(r";16[BLN]", str(image.tile))
    pixels = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    if is_deep_colour and highlights(pixels[::3, ::3, :3]) < 64:  # Pillow keeps only the high byte of these
        raise ImageError(
            "its 16-bit colours fill under a quarter of their range, as a camera's 12 bits do: save it with 8 bits"
        )
    return _with_clear_border(pixels) if image.format == "TIFF" and pixels.shape[2] == 3 else pixels


def _with_clear_border(pixels: Array) -> Array:
    """A TIFF may be a mosaic that has lost its georeference."""
    ends = (slice(CORNER), slice(-CORNER, None))
    plain = plain_areas(pixels, border_colours(pixels[rows, columns] for rows in ends for columns in ends))
    return np.dstack([pixels, ~plain * np.uint8(255)]) if plain.any() else pixels


def from_array(array: Array) -> Array:
    """From grey, RGB or RGBA, with 8 or 16 bits."""
    array = np.atleast_3d(array)
    if array.dtype == np.uint16:
        colours = to_eight_bits(array[..., :3], white_level(int(highlights(array[::3, ::3, :3]))))
        array = np.dstack([colours, to_eight_bits(array[..., 3:], 65535)])
    return array.repeat(3, axis=2) if array.shape[2] == 1 else array


def without_alpha(pixels: Array) -> tuple[Array, Array | None]:
    """RGB that is blank where it was transparent, and a mask of those places if there are any."""
    if pixels.shape[2] == 3:
        return pixels, None
    missing = pixels[..., 3] < 128
    return np.where(missing[..., None], np.uint8(BLANK), pixels[..., :3]), missing if missing.any() else None


def highlights(values: Array) -> float:
    """The level that only glints pass. A white or black border says nothing of the picture's range."""
    full = np.iinfo(values.dtype).max if values.dtype.kind == "u" else np.inf
    shown = values[(values > 0) & (values < full)]
    return float(np.percentile(shown, 100 - GLINT) if shown.size else values.max(initial=0))


def white_level(brightest: int) -> int:
    """Sixteen-bit pictures often hold 10, 12 or 14 bits."""
    return int(2 ** max(2 * math.ceil((brightest or 65535).bit_length() / 2), 8)) - 1


def to_eight_bits(values: Array, white: int) -> Array:
    eight: Array = (np.minimum(values, white) >> (white.bit_length() - 8)).astype(np.uint8)
    return eight
