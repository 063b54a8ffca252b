"""An orthomosaic: a TIFF of any size that is read a window at a time. It needs the geo extra."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio.enums import ColorInterp, MaskFlags, Resampling

from ricecount.detections import Array
from ricecount.errors import ImageError
from ricecount.images.decoding import to_eight_bits, white_level
from ricecount.images.georeference import Georeference
from ricecount.images.photo import MAX_PIXELS
from ricecount.images.windows import BLANK, Window

COLOURS = ("red", "green", "blue")
SAMPLE_SIDE, SAMPLES_ACROSS = 256, 5
EIGHT_BITS = (64, 300)  # the brightest value of such a picture, which resampling may have pushed past 255
CACHE_BYTES = 128 * 2**20  # GDAL's default is a twentieth of the machine's memory

warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)


@dataclass(frozen=True)
class Mosaic:
    path: Path
    width: int
    height: int
    bands: tuple[int, ...]  # red, green and blue, from 1
    alpha: int | None
    nodata: float | None
    has_mask: bool
    white: int
    block_width: int
    transform: Affine  # from pixels to its coordinates, which it may have without a CRS
    georeference: Georeference | None

    @classmethod
    def open(cls, path: Path, bands: Sequence[int] | None = None) -> Mosaic:
        with _dataset(path) as file:
            alpha = _find_alpha(file)
            chosen = _choose_bands(file, alpha, bands)
            return cls(
                path.absolute(),
                file.width,
                file.height,
                chosen,
                None if alpha in chosen else alpha,
                file.nodata,
                file.mask_flag_enums[0] == [MaskFlags.per_dataset],
                _white_level(file, chosen),
                file.block_shapes[0][1],
                file.transform,
                Georeference.of(file),
            )

    def size_at(self, scale: float) -> tuple[int, int]:
        return max(round(self.width * scale), 1), max(round(self.height * scale), 1)

    def read(self, window: Window, scale: float) -> Piece:
        """The part of a window that lies in the mosaic, after that is resized by `scale`."""
        width, height = self.size_at(scale)
        columns, rows = min(window.width, width - window.x), min(window.height, height - window.y)
        across, down = self.width / width, self.height / height
        place = rasterio.windows.Window(window.x * across, window.y * down, columns * across, rows * down)
        how = {"window": place, "resampling": Resampling.average if scale < 1 else Resampling.bilinear}
        bands = [*self.bands, self.alpha] if self.alpha else list(self.bands)
        with _dataset(self.path) as file:
            planes = file.read(bands, out_shape=(len(bands), rows, columns), **how)
            mask = file.read_masks(1, out_shape=(rows, columns), **how) if self.has_mask else None
        return Piece(self, planes[:3], planes[3] if self.alpha else mask)

    def pixels(self, scale: float) -> Array:
        return self.patch(Window(0, 0, *self.size_at(scale)), scale)

    def patch(self, window: Window, scale: float) -> Array:
        return self.read(window, scale).pixels(Window(0, 0, window.width, window.height))[0]


@dataclass(frozen=True)
class Piece:
    """Bands stay apart and raw until a window is asked for, so that a wide piece is in memory only once."""

    mosaic: Mosaic
    planes: Array  # [3, height, width]
    opacity: Array | None

    def pixels(self, window: Window) -> tuple[Array, Array]:
        """RGB, blank where the mosaic has no picture; and a mask of those places."""
        planes = self.planes[:, *window.slices]
        missing = np.zeros(planes.shape[1:], bool) if self.opacity is None else self.opacity[window.slices] == 0
        if self.mosaic.nodata is not None:
            missing |= (planes == planes.dtype.type(self.mosaic.nodata)).all(0)
        if planes.dtype.kind == "f":
            missing |= np.isnan(planes).all(0)
        if planes.dtype not in (np.uint8, np.uint16):
            planes = np.nan_to_num(planes.astype(np.float32)).clip(0, self.mosaic.white).round().astype(np.uint16)
        if planes.dtype != np.uint8:
            planes = to_eight_bits(planes, self.mosaic.white)
        if missing.any():
            planes = np.where(missing, np.uint8(BLANK), planes)
        return np.stack(list(planes), -1), missing


def is_mosaic(path: Path) -> bool:
    """Other TIFFs are photos, which may be rotated, in CMYK or with a palette."""
    try:
        with _dataset(path) as file:
            is_placed = file.crs is not None or not file.transform.is_identity
            return is_placed or file.width * file.height > MAX_PIXELS or file.count > 4
    except ImageError:
        return False


@contextmanager
def _dataset(path: Path) -> Iterator[Any]:
    """Only as a TIFF: other formats that GDAL knows, such as VRT, can name remote files."""
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), rasterio.open(path.absolute(), driver="GTiff") as file:
            yield file
    except rasterio.errors.RasterioError as error:
        raise ImageError(f"the file is truncated or damaged ({error.__cause__ or error})") from None


def _find_alpha(file: Any) -> int | None:
    if ColorInterp.alpha in file.colorinterp:
        return int(file.colorinterp.index(ColorInterp.alpha)) + 1
    # Some stitchers do not declare theirs. Unlike infrared, it is nearly everywhere off or fully on.
    if file.count == 4 and np.isin(np.nan_to_num(_sample(file, [4])).clip(min=0), (0, 255, 65535)).mean() > 0.9:
        return 4
    return None


def _choose_bands(file: Any, alpha: int | None, given: Sequence[int] | None) -> tuple[int, ...]:
    if given:
        if max(given) > file.count:
            raise ImageError(f"it has {file.count} bands, and --bands asks for band {max(given)}")
        return tuple(given)
    names = [
        (text or kind.name).strip().lower() for text, kind in zip(file.descriptions, file.colorinterp, strict=True)
    ]
    for labels in (names, [kind.name for kind in file.colorinterp] if file.count <= 4 else []):
        if all(labels.count(colour) == 1 for colour in COLOURS):
            return tuple(labels.index(colour) + 1 for colour in COLOURS)
    others = tuple(band for band in file.indexes if band != alpha)
    # R names bands after their file, as field_1, field_2 and field_3.
    are_numbered = re.fullmatch(
        r"(?P<stem>.*\D)1\n(?P=stem)2\n(?P=stem)3", "\n".join(names[band - 1] for band in others)
    )
    if len(others) == 3 and (are_numbered or not any(file.descriptions)):
        return others
    raise ImageError(f"its bands are {', '.join(names)}: say which are red, green and blue, as in --bands 3,2,1")


def _white_level(file: Any, bands: Sequence[int]) -> int:
    if file.dtypes[0] == "uint8":
        return 255
    values = _sample(file, bands)
    values = values[np.isfinite(values) & (values != file.nodata)].real
    brightest = values.max(initial=0)
    if file.dtypes[0] == "uint16":
        return white_level(int(brightest))
    # R saves any raster as floating point or signed integers, with the values that it had.
    if EIGHT_BITS[0] <= brightest <= EIGHT_BITS[1]:
        return 255
    if EIGHT_BITS[1] < brightest < 2**16 and (values == values.round()).all():
        return white_level(int(brightest))
    raise ImageError(
        f"its {file.dtypes[0]} pixels reach {brightest:g}, which is no known brightness; save it with 8 or 16 bits"
    )


def _sample(file: Any, bands: Sequence[int]) -> Array:
    starts = [np.linspace(0, max(side - SAMPLE_SIDE, 0), SAMPLES_ACROSS, dtype=int) for side in file.shape]
    places = [rasterio.windows.Window(x, y, SAMPLE_SIDE, SAMPLE_SIDE) for y, x in product(*map(np.unique, starts))]
    return np.concatenate([file.read(list(bands), window=place).ravel() for place in places])
