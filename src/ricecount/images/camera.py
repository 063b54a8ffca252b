"""Where a photo was taken, at what angle and through which lens, from its EXIF and XMP."""

import io
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from ricecount.images.decoding import read_header
from ricecount.images.lens import Lens, read_lens
from ricecount.images.tags import exif_number, xmp_number

HAND_HELD_HEIGHT = 1.5  # metres
USUAL_FOCAL_LENGTH = 26.0  # millimetres, as 35 mm equivalent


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
    lens: Lens | None = None
    is_band: bool = False  # the picture is one band of a multispectral camera
    above_take_off: float | None = None  # metres
    xmp: bytes = field(default=b"", repr=False, compare=False)


def read_camera(source: bytes | Path) -> Camera:
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        header, exif = read_header(file)
        xmp = header.info.get("xmp") or b""
        xmp = xmp.encode() if isinstance(xmp, str) else xmp
        above_take_off = xmp_number(xmp, "RelativeAltitude")
        height = max(above_take_off or 0, HAND_HELD_HEIGHT)
        focal = exif_number(exif.get_ifd(ExifTags.IFD.Exif), ExifTags.Base.FocalLengthIn35mmFilm)
        position = _position(exif.get_ifd(ExifTags.IFD.GPSInfo), height * 18 / (focal or USUAL_FOCAL_LENGTH))
        is_band = b":BandName" in xmp and Image.getmodebands(header.mode) == 1
        return Camera(position, _tilt(xmp), read_lens(exif, xmp, *sorted(header.size)), is_band, above_take_off, xmp)


def _tilt(xmp: bytes) -> float | None:
    gimbal = [xmp_number(xmp, f"Gimbal{axis}Degree") for axis in ("Pitch", "Roll", "Yaw")]
    from_the_horizon = (
        None if gimbal == [0, 0, 0] else gimbal[0],  # a DJI Mini 2 writes zeros, wherever it looks
        xmp_number(xmp, "drone-parrot:CameraPitchDegree"),
        # Skydio gives the aircraft's pitch under the same name.
        xmp_number(xmp[max(xmp.find(b"drone-skydio:CameraOrientationNED"), 0) :], "drone-skydio:Pitch"),
    )
    if (pitch := next((angle for angle in from_the_horizon if angle is not None), None)) is not None:
        return abs(pitch + 90)
    # Pix4D's tags, which many makes write, are 0 when the camera looks down.
    if (pitch := xmp_number(xmp, "Camera:Pitch")) is None:
        return None
    roll = xmp_number(xmp, "Camera:Roll") or 0
    return math.degrees(math.acos(math.cos(math.radians(pitch)) * math.cos(math.radians(roll))))


def _position(gps: Mapping[int, Any], reach: float) -> Position | None:
    tags = ExifTags.GPS
    try:
        latitude = _degrees(gps[tags.GPSLatitude]) * (-1 if gps.get(tags.GPSLatitudeRef) == "S" else 1)
        longitude = _degrees(gps[tags.GPSLongitude]) * (-1 if gps.get(tags.GPSLongitudeRef) == "W" else 1)
    except KeyError, TypeError, ValueError:
        return None
    if not math.isfinite(latitude + longitude) or latitude == longitude == 0:  # cameras without a fix write zeros
        return None
    return Position(latitude, longitude, reach)


def _degrees(parts: tuple[float, float, float]) -> float:
    degrees, minutes, seconds = map(float, parts)
    return degrees + minutes / 60 + seconds / 3600
