"""Which bands of an open rasterio dataset are its colours and its alpha, and which value is white."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp

from ricecount.detections import Array
from ricecount.errors import ImageError
from ricecount.images.decoding import highlights, white_level

COLOURS = ("red", "green", "blue")
SAMPLE_SIDE, SAMPLES_ACROSS = 256, 5
EIGHT_BITS = (64, 300)  # the highlights of such a picture, which resampling may have pushed past 255


def find_alpha(file: Any) -> int | None:
    if ColorInterp.alpha in file.colorinterp:
        return int(file.colorinterp.index(ColorInterp.alpha)) + 1
    # Some stitchers do not declare theirs. Unlike infrared, it is nearly everywhere off or fully on.
    if file.count == 4 and np.isin(np.nan_to_num(_sample(file, [4])).clip(min=0), (0, 255, 65535)).mean() > 0.9:
        return 4
    return None


def choose_bands(file: Any, alpha: int | None, given: Sequence[int] | None) -> tuple[int, ...]:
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


def find_white_level(file: Any, bands: Sequence[int]) -> int:
    if file.dtypes[0] == "uint8":
        return 255
    values = _sample(file, bands)
    values = values[np.isfinite(values) & (values != file.nodata)].real
    brightest = highlights(values)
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
