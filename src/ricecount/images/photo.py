"""A photo as it is displayed. Training, counting and overlays all see it through this."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Protocol

import numpy as np
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError

from ricecount.detections import Array
from ricecount.errors import ImageError, ImageTooLargeError, NotAnImageError
from ricecount.images.decoding import DAMAGE, decode_any, decode_jpeg, from_array, read_header, without_alpha

MAX_PIXELS = 250_000_000
MAX_MOSAIC_PIXELS = 100 * 10**9  # ten hectares at a millimetre a pixel

Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is below a 100 MP camera

# EXIF orientation: whether to swap the axes, then the steps along rows and columns.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_UPRIGHT = (False, 1, 1)
_TURNED_IN_DECODING = ("TIFF", "HEIF")


class Picture(Protocol):
    """A photo or an orthomosaic."""

    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    def size_at(self, scale: float) -> tuple[int, int]: ...
    def pixels(self, scale: float) -> Array: ...


@dataclass(frozen=True)
class Header:
    """What a photo's first bytes tell. Its size is as displayed."""

    width: int
    height: int
    format: str | None
    orientation: tuple[bool, int, int]  # from its pixels as they are stored

    @property
    def is_jpeg(self) -> bool:
        return self.format in ("JPEG", "MPO")

    @classmethod
    def read(cls, path: Path) -> Header:
        with _opened(path) as file:
            return cls.of(file)

    @classmethod
    def of(cls, file: IO[bytes]) -> Header:
        if not file.read(1):
            raise NotAnImageError("the file is empty")
        header, exif = read_header(file)
        width, height = header.size
        check_size(width, height)
        orientation = _ORIENTATIONS.get(exif.get(ExifTags.Base.Orientation) or 1, _UPRIGHT)
        if orientation[0] and header.format not in _TURNED_IN_DECODING:
            width, height = height, width
        return cls(width, height, header.format, orientation)


@dataclass(frozen=True, eq=False)
class Photo:
    """A picture whose header has been read. Sizes are as displayed; `pixels` decodes it."""

    width: int
    height: int
    source: bytes | Array = field(repr=False)
    is_jpeg: bool = False
    orientation: tuple[bool, int, int] = _UPRIGHT
    missing: Array | None = field(default=None, repr=False)  # once it is decoded: its transparent pixels, if any

    @classmethod
    def open(cls, source: str | Path | bytes | Array) -> Photo:
        """From a path, a file's bytes, or an array of grey, RGB or RGBA pixels."""
        if isinstance(source, np.ndarray):
            return cls._from_array(source)
        with _opened(source) as file:
            header = Header.of(file)
            file.seek(0)
            # Pillow turns a TIFF by itself, and libheif a HEIC.
            orientation = _UPRIGHT if header.format in _TURNED_IN_DECODING else header.orientation
            return cls(header.width, header.height, file.read(), header.is_jpeg, orientation)

    @classmethod
    def _from_array(cls, array: Array) -> Photo:
        channels_last = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
        if not channels_last or not array.size or array.dtype not in (np.uint8, np.uint16):
            raise ImageError(
                f"expected uint8 or uint16 pixels shaped (height, width, 1, 3 or 4), not {array.dtype} {array.shape}"
            )
        height, width = array.shape[:2]
        check_size(width, height)
        return cls(width, height, array)

    @property
    def upright_jpeg(self) -> bytes | None:
        """The file, where any JPEG decoder would give the picture as it is displayed."""
        upright = self.is_jpeg and self.orientation == _UPRIGHT
        return self.source if upright and isinstance(self.source, bytes) else None

    def size_at(self, scale: float) -> tuple[int, int]:
        width, height = max(round(self.width * scale), 1), max(round(self.height * scale), 1)
        check_size(width, height)
        return width, height

    def verify(self) -> Array:
        """Reads all of the picture's data, at the least cost, to raise what `pixels` would. Returns a preview."""
        return self.pixels(1 / 8 if self.is_jpeg else 1)

    def pixels(self, scale: float = 1.0) -> Array:
        """RGB, uint8, [height, width, 3]. Transparent pixels are blank."""
        size, pixels = self.size_at(scale), without_alpha(self._decode(scale))[0]
        if pixels.shape[1::-1] == size:
            return pixels
        return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))

    def decoding_scale(self, scale: float) -> float:
        """A JPEG is halved up to three times while it is decoded."""
        return min(max(2.0 ** math.ceil(math.log2(scale)), 1 / 8), 1) if self.is_jpeg else 1

    def decoded(self, scale: float) -> Photo:
        """The same photo, holding pixels that are just fine enough for `scale` in place of its file."""
        pixels, missing = without_alpha(self._decode(scale))
        return Photo(self.width, self.height, pixels, missing=missing)

    def _decode(self, scale: float) -> Array:
        swap, row_step, column_step = self.orientation
        size = self.size_at(self.decoding_scale(scale))
        try:
            if isinstance(self.source, np.ndarray):
                pixels = from_array(self.source)
            elif self.is_jpeg:
                pixels = decode_jpeg(self.source, (0, 0) if scale > 0.5 else size[::-1] if swap else size)
            else:
                pixels = decode_any(self.source)
        except DAMAGE as error:
            raise ImageError(f"the file is truncated or damaged ({error})") from None
        if self.orientation == _UPRIGHT:
            return pixels
        # Moving whole pixels is several times faster than moving their bytes one by one.
        cells = pixels.view(f"V{pixels.shape[2]}")
        turned = (cells.swapaxes(0, 1) if swap else cells)[::row_step, ::column_step]
        return np.ascontiguousarray(turned).view(np.uint8)


@contextmanager
def _opened(source: str | Path | bytes) -> Iterator[IO[bytes]]:
    """Whatever goes wrong in reading it is an `ImageError`."""
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            yield file
    except Image.DecompressionBombError:
        raise ImageTooLargeError(f"the picture is far over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise NotAnImageError("not a JPEG, PNG, TIFF, WebP, BMP or HEIC image, or its header is damaged") from None
    except DAMAGE as error:
        raise ImageError(getattr(error, "strerror", None) or f"the file is damaged ({error})") from None


def check_size(width: int, height: int, limit: int = MAX_PIXELS) -> None:
    if width * height > limit:
        raise ImageTooLargeError(f"{width}×{height} pixels is over the limit of {limit // 10**6:,} megapixels")


def encode_jpeg(pixels: Array | Image.Image, quality: int = 95) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), quality))
