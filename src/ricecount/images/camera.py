"""Where a photo was taken, at what angle and through which lens, from its EXIF and XMP."""

import io
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from PIL import ExifTags

from ricecount.images.decoding import read_header

HAND_HELD_HEIGHT = 1.5  # metres
USUAL_FOCAL_LENGTH = 26.0  # millimetres, as 35 mm equivalent
FILM_DIAGONAL = math.hypot(36, 24)  # millimetres
MILLIMETRES = {2: 25.4, 3: 10.0, 4: 1.0}  # in each of EXIF's resolution units
Tag = ExifTags.Base


@dataclass(frozen=True)
class Position:
    latitude: float
    longitude: float
    # Metres from the centre to the picture's far side, at most: a drone's altitude is above take-off, and the
    # canopy is nearer. Good for telling which photos may overlap, and never for an area.
    reach: float


@dataclass(frozen=True)
class Camera:
    """Each is None where the file does not tell."""

    position: Position | None = None
    tilt: float | None = None  # degrees from straight down
    focal_pixels: float | None = None  # the focal length, in the photo's pixels


def read_camera(data: bytes) -> Camera:
    header, exif = read_header(io.BytesIO(data))
    lens, xmp = exif.get_ifd(ExifTags.IFD.Exif), header.info.get("xmp") or b""
    pitch = _xmp_number(xmp, b"GimbalPitchDegree")
    height = max(_xmp_number(xmp, b"RelativeAltitude") or 0, HAND_HELD_HEIGHT)
    reach = height * 18 / (_number(lens, Tag.FocalLengthIn35mmFilm) or USUAL_FOCAL_LENGTH)
    position = _position(exif.get_ifd(ExifTags.IFD.GPSInfo), reach)
    return Camera(position, None if pitch is None else abs(pitch + 90), _focal_pixels(lens, *sorted(header.size)))


def _position(gps: Mapping[int, Any], reach: float) -> Position | None:
    tags = ExifTags.GPS
    try:
        latitude = _degrees(gps[tags.GPSLatitude]) * (-1 if gps.get(tags.GPSLatitudeRef) == "S" else 1)
        longitude = _degrees(gps[tags.GPSLongitude]) * (-1 if gps.get(tags.GPSLongitudeRef) == "W" else 1)
    except (KeyError, TypeError, ValueError):
        return None
    if not math.isfinite(latitude + longitude) or latitude == longitude == 0:  # cameras without a fix write zeros
        return None
    return Position(latitude, longitude, reach)


def _focal_pixels(lens: Mapping[int, Any], short: int, long: int) -> float | None:
    """Holds for a photo that was resized. A cropped or digitally zoomed one no longer fits its lens."""
    taken_short, taken_long = sorted(_number(lens, tag) for tag in (Tag.ExifImageWidth, Tag.ExifImageHeight))
    if taken_short and not math.isclose(taken_long / taken_short, long / short, rel_tol=0.01):
        return None
    if _number(lens, Tag.DigitalZoomRatio) > 1.01:
        return None
    actual, equivalent = _number(lens, Tag.FocalLength), _number(lens, Tag.FocalLengthIn35mmFilm)
    if equivalent:
        # The equivalent is for the whole sensor's diagonal, and a 16:9 or 4:3 picture may use only a part of that.
        # Full-frame, APS-C and one-inch sensors are 3:2; Four Thirds and smaller ones are 4:3.
        crop_factor = equivalent / (actual or 1)
        shape = 3 / 2 if crop_factor < 1.8 or 2.4 < crop_factor < 3 else 4 / 3
        return equivalent / FILM_DIAGONAL * max(long / shape, short) * math.hypot(shape, 1)
    unit = MILLIMETRES.get(int(_number(lens, Tag.FocalPlaneResolutionUnit) or 2))
    per_unit = _number(lens, Tag.FocalPlaneXResolution)
    return actual * per_unit / unit * long / taken_long if actual and per_unit and unit and taken_long else None


def _number(tags: Mapping[int, Any], tag: int) -> float:
    """0 for a tag that is missing or makes no sense."""
    try:
        return number if 0 < (number := float(tags[tag])) < math.inf else 0
    except (KeyError, TypeError, ValueError):
        return 0


def _xmp_number(xmp: bytes, name: bytes) -> float | None:
    found = re.search(name + rb"""[="'>]+([-+]?\d+\.?\d*)""", xmp)
    return float(found[1]) if found else None


def _degrees(parts: tuple[float, float, float]) -> float:
    degrees, minutes, seconds = map(float, parts)
    return degrees + minutes / 60 + seconds / 3600
