"""An orthomosaic: a picture too large for memory, which is read a window at a time. It needs the geo extra."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from PIL import Image
from rasterio.enums import MaskFlags

from ricecount.detections import Array
from ricecount.errors import ImageError
from ricecount.images.bands import choose_bands, find_alpha, find_white_level
from ricecount.images.decoding import to_eight_bits
from ricecount.images.gaps import BLACK, CORNER, PLAIN_SIDE, WHITE, border_colours, plain_areas
from ricecount.images.georeference import Georeference
from ricecount.images.photo import MAX_MOSAIC_PIXELS, MAX_PIXELS, check_size
from ricecount.images.windows import BLANK, Window

PIXELS_A_READ = 1_000_000
RESIZED_WHOLE = 25_000_000  # pixels: resizing in parts rounds a few values differently from a photo's
CACHE_BYTES = 128 * 2**20  # GDAL's default is a twentieth of the machine's memory
DRIVERS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}  # anything else is opened as a TIFF

warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)


@dataclass(frozen=True)
class Mosaic:
    source: Path | bytes = field(repr=False)
    width: int
    height: int
    bands: tuple[int, ...]  # red, green and blue, from 1
    alpha: int | None
    nodata: float | None  # unless it is black or white, which the picture may hold too
    borders: frozenset[int]  # the greys whose plain areas are gaps
    has_mask: bool
    white: int
    block_width: int
    overviews: tuple[int, ...]  # the factors by which they are reduced
    transform: Affine  # from pixels to its coordinates, which it may have without a CRS
    georeference: Georeference | None

    @classmethod
    def open(cls, source: Path | bytes, bands: Sequence[int] | None = None) -> Mosaic:
        with open_dataset(source) as file:
            check_size(file.width, file.height, MAX_MOSAIC_PIXELS)
            alpha = find_alpha(file)
            chosen = choose_bands(file, alpha, bands)
            white = find_white_level(file, chosen)
            declared = {0: BLACK, white: WHITE}.get(file.nodata)
            mosaic = cls(
                source.absolute() if isinstance(source, Path) else source,
                file.width,
                file.height,
                chosen,
                None if alpha in chosen else alpha,
                file.nodata if declared is None else None,
                frozenset(),
                file.mask_flag_enums[0] == [MaskFlags.per_dataset],
                white,
                file.block_shapes[0][1],
                tuple(file.overviews(1)),
                file.transform,
                Georeference.of(file),
            )
            xs, ys = ((0, max(side - CORNER, 0)) for side in (file.width, file.height))
            corners = [mosaic._declared(file, Window(x, y, CORNER, CORNER)) for y in ys for x in xs]
        found = border_colours(colours for colours, missing in corners if not missing.any())
        return replace(mosaic, borders=frozenset(found if declared is None else found | {declared}))

    def size_at(self, scale: float) -> tuple[int, int]:
        return max(round(self.width * scale), 1), max(round(self.height * scale), 1)

    def pixels(self, scale: float) -> Array:
        return self.read(Window(0, 0, *self.size_at(scale)), scale)[0]

    def read(self, window: Window, scale: float) -> tuple[Array, Array]:
        """The part of a window that lies in the resized mosaic: RGB that is blank in gaps, and a mask of those."""
        width, height = self.size_at(scale)
        size = min(window.width, width - window.x), min(window.height, height - window.y)
        with self._level(scale) as file:
            box = np.array(Window(window.x, window.y, *size).box) * (file.shape[::-1] * 2) / ((width, height) * 2)
            return self._resized(file, box.tolist(), size, (0, 0, file.width, file.height))

    def patch(self, window: Window, scale: float) -> Array:
        """A window's pixels, resized without their surroundings, as a photo's patch is."""
        with self._level(scale) as file:
            box = (np.array(window.box) * (file.width / (self.width * scale))).round()
            box = box.clip((0, 0, 1, 1), (file.width - 1, file.height - 1, file.width, file.height))
            box[2:] = np.maximum(box[2:], box[:2] + 1)
            return self._resized(file, box.tolist(), (window.width, window.height), box.astype(int).tolist())[0]

    def _level(self, scale: float) -> Any:
        """The coarsest overview that is fine enough, or the file itself."""
        fine_enough = sum(factor * scale <= 1 for factor in self.overviews)
        return open_dataset(self.source, **({"overview_level": fine_enough - 1} if fine_enough else {}))

    def _resized(
        self, file: Any, box: Sequence[float], size: tuple[int, int], limits: Sequence[int]
    ) -> tuple[Array, Array]:
        """By Pillow, as a photo is: GDAL's filters give other counts, and pass over values that equal nodata."""
        (left, top, right, bottom), (width, height) = box, size
        step = (bottom - top) / height
        is_resized = (right - left, bottom - top) != size
        margin = (math.ceil(step) + 1 if is_resized else 0) + (PLAIN_SIDE if self.borders else 0)
        rows_at_once = max(int(PIXELS_A_READ / (right - left) / step), math.ceil(4 * margin / step), 1)
        if list(box) == list(limits) and (right - left) * (bottom - top) <= RESIZED_WHOLE:
            rows_at_once = height
        pixels, missing = np.empty((height, width, 3), np.uint8), np.zeros((height, width), bool)
        for start in range(0, height, rows_at_once):
            stop = min(start + rows_at_once, height)
            part = np.array([left, top + start * step, right, min(top + stop * step, bottom)])
            x1, y1 = np.maximum(np.floor(part[:2]) - margin, limits[:2]).astype(int).tolist()
            x2, y2 = np.minimum(np.ceil(part[2:]) + margin, limits[2:]).astype(int).tolist()
            colours, absent = self._declared(file, Window(x1, y1, x2 - x1, y2 - y1))
            if self.borders:
                absent |= plain_areas(colours, self.borders)
            within, shape = tuple((part - (x1, y1, x1, y1)).tolist()), (width, stop - start)
            if absent.any():
                np.copyto(colours, np.uint8(BLANK), where=absent[..., None])
                missing[start:stop] = _cut(absent, within, shape, Image.Resampling.NEAREST)
            pixels[start:stop] = _cut(colours, within, shape, Image.Resampling.BILINEAR)
        return pixels, missing

    def _declared(self, file: Any, window: Window) -> tuple[Array, Array]:
        """Eight-bit RGB as it is stored, and the gaps that the file declares."""
        place = rasterio.windows.Window(window.x, window.y, window.width, window.height).crop(*file.shape)
        values = np.empty((place.height, place.width, 3), file.dtypes[0])
        file.read(list(self.bands), out=values.transpose(2, 0, 1), window=place)
        missing = np.zeros(values.shape[:2], bool)
        if self.alpha or self.has_mask:
            missing |= (file.read(self.alpha, window=place) if self.alpha else self._mask(file, place)) == 0
        if self.nodata is not None:
            missing |= (values == values.dtype.type(self.nodata)).all(2)
        if values.dtype.kind == "f":
            missing |= np.isnan(values).all(2)
        if values.dtype not in (np.uint8, np.uint16):
            values = np.nan_to_num(values.astype(np.float32)).clip(0, self.white).round().astype(np.uint16)
        return values if values.dtype == np.uint8 else to_eight_bits(values, self.white), missing

    def _mask(self, file: Any, place: Any) -> Array:
        """Never from an overview, which shows no gaps if it was made before the mask."""
        with nullcontext(file) if file.width == self.width else open_dataset(self.source) as whole:
            start_and_size = np.multiply(place.flatten(), (self.width / file.width, self.height / file.height) * 2)
            window = rasterio.windows.Window(*start_and_size)
            return np.asarray(whole.read_masks(1, window=window, out_shape=(place.height, place.width)))


def is_mosaic(source: Path | bytes) -> bool:
    """Other files are photos, which may be rotated, in CMYK or with a palette."""
    try:
        with open_dataset(source) as file:
            is_placed = file.crs is not None or not file.transform.is_identity
            if file.driver != "GTiff":
                return is_placed and file.count >= 3
            return is_placed or file.width * file.height > MAX_PIXELS or file.count > 4
    except ImageError:
        return False


def _cut(pixels: Array, box: tuple[float, ...], size: tuple[int, int], resampling: Image.Resampling) -> Array:
    left, top, right, bottom = box
    if (right - left, bottom - top) == size:
        return pixels[Window(int(left), int(top), *size).slices]
    return np.asarray(Image.fromarray(pixels).resize(size, resampling, (left, top, right, bottom)))


@contextmanager
def open_dataset(source: Path | bytes, **options: int) -> Iterator[Any]:
    """Only with a named driver: other formats that GDAL knows, such as VRT, can name remote files."""
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, GDAL_ERROR_ON_LIBJPEG_WARNING=True), ExitStack() as stack:
            if isinstance(source, bytes):
                name, driver = stack.enter_context(rasterio.MemoryFile(source)).name, "GTiff"
            else:
                name, driver = source.absolute(), DRIVERS.get(source.suffix.lower(), "GTiff")
            yield stack.enter_context(rasterio.open(name, driver=driver, **options))
    except rasterio.errors.RasterioError as error:
        raise ImageError(f"the file is truncated or damaged ({error.__cause__ or error})") from None
