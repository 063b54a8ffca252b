"""Where a photo was taken, from its EXIF and XMP."""

import io
import math
import re
from dataclasses import dataclass

from PIL import ExifTags

from ricecount.images.photo import read_header

HAND_HELD_HEIGHT = 1.5  # metres
USUAL_FOCAL_LENGTH = 26.0  # millimetres, as 35 mm equivalent


@dataclass(frozen=True)
class Position:
    latitude: float
    longitude: float
    # Metres from the centre to the picture's far side, at most: a drone's altitude is above take-off, and the
    # canopy is nearer. Good for telling which photos may overlap, and never for an area.
    reach: float


def read_position(data: bytes) -> Position | None:
    header, exif = read_header(io.BytesIO(data))
    gps, tags = exif.get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPS
    try:
        latitude = _degrees(gps[tags.GPSLatitude]) * (-1 if gps.get(tags.GPSLatitudeRef) == "S" else 1)
        longitude = _degrees(gps[tags.GPSLongitude]) * (-1 if gps.get(tags.GPSLongitudeRef) == "W" else 1)
    except (KeyError, TypeError, ValueError):
        return None
    if not math.isfinite(latitude + longitude) or latitude == longitude == 0:  # cameras without a fix write zeros
        return None
    altitude = re.search(rb'RelativeAltitude[=">]+([-+]?\d+\.?\d*)', header.info.get("xmp") or b"")
    height = max(float(altitude[1]) if altitude else 0, HAND_HELD_HEIGHT)
    focal_length = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm) or USUAL_FOCAL_LENGTH
    return Position(latitude, longitude, height * 18 / float(focal_length))


def _degrees(parts: tuple[float, float, float]) -> float:
    degrees, minutes, seconds = map(float, parts)
    return degrees + minutes / 60 + seconds / 3600
