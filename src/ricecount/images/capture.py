"""The day on which a picture was made, from its EXIF or TIFF tags."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import IO, Any

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from ricecount.images.decoding import DAMAGE, read_header
from ricecount.images.find import TIFF_SUFFIXES

GDAL_METADATA, BIG_TIFF = 42112, 43
EARLIEST_YEAR = 2005  # a clock that was never set starts before it


@dataclass(frozen=True)
class Capture:
    taken: date | None = None
    saved: date | None = None  # of a TIFF, which a stitcher may have written days after the flight


def read_capture(path: Path) -> Capture:
    """Empty for a file that cannot be read, which counting will report."""
    with suppress(*DAMAGE, TypeError, OverflowError, Image.DecompressionBombError), path.open("rb") as file:
        if path.suffix.lower() in TIFF_SUFFIXES:
            return _of_tiff(file)
        return Capture(_day(read_header(file)[1].get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)))
    return Capture()


def _of_tiff(file: IO[bytes]) -> Capture:
    """From its directories alone, as Pillow opens neither a large mosaic nor one of many bands."""
    head = file.read(16)
    tags, exif = (ImageFileDirectory_v2(head if head[2:3] == bytes([BIG_TIFF]) else head[:8]) for _ in range(2))
    with warnings.catch_warnings(action="ignore"):
        file.seek(tags.next)
        tags.load(file)
        if offset := tags.get(ExifTags.IFD.Exif):
            file.seek(offset)
            exif.load(file)
    listed = re.search(
        r'(?i)name="\w*(?:DateTimeOriginal|Acquisition_?Date)\w*"[^>]*>([^<]*)', tags.get(GDAL_METADATA, "")
    )
    taken = _day(exif.get(ExifTags.Base.DateTimeOriginal)) or _day(listed and listed[1])
    return Capture(taken, _day(tags.get(ExifTags.Base.DateTime)))


def _day(value: Any) -> date | None:
    found = re.match(r"\s*(\d{4})[-:/](\d\d)[-:/](\d\d)", str(value))
    with suppress(ValueError):
        if found and int(found[1]) >= EARLIEST_YEAR:
            return date(*map(int, found.groups()))
    return None
