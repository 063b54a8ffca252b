"""A photo's focal length in its own pixels, and its distortion."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from ricecount.detections import Array
from ricecount.images.tags import exif_number, xmp_number, xmp_numbers, xmp_text

FILM_WIDTH, FILM_DIAGONAL = 36, math.hypot(36, 24)  # millimetres
MILLIMETRES = {2: 25.4, 3: 10.0, 4: 1.0}  # in each of EXIF's resolution units
SENSOR_WIDTHS = (6.17, 7.5, 13.2, 17.3, 22.3, 23.5, 35.9, 43.8, 53.4)  # millimetres
CAMERA_SHAPES = (4 / 3, 3 / 2, 16 / 9)
EDITORS = re.compile(
    "photoshop|lightroom|gimp|affinity|paint|snapseed|darktable|rawtherapee|capture one|pixelmator|irfanview|xnview"
    "|faststone|acdsee|picasa|photo editor|photoscape|luminar|digikam",
    re.IGNORECASE,
)
Tag = ExifTags.Base


@dataclass(frozen=True)
class Lens:
    focal_pixels: float
    radial: tuple[float, ...] = ()  # k1, k2 and k3 of Brown's model; its other terms hardly change an area

    def undistorted(self, offsets: Array) -> Array:
        """Where a pinhole camera would show points [N, 2], which are in pixels from the centre."""
        ideal = np.linspace(0, 3, 3001)
        shown = ideal * np.polynomial.polynomial.polyval(ideal**2, (1, *self.radial))
        rising = slice(int(np.append(np.diff(shown) <= 0, True).argmax()) + 1)  # past the corners, the fit turns back
        radii = np.maximum(np.hypot(*offsets.T) / self.focal_pixels, 1e-9)
        return np.asarray(offsets * (np.interp(radii, shown[rising], ideal[rising]) / radii)[:, None])


def read_lens(exif: Image.Exif, xmp: bytes, short: int, long: int) -> Lens | None:
    """Holds for a photo that was resized. None where it was, or may have been, cropped or digitally zoomed."""
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    stated = sorted(exif_number(tags, tag) for tag in (Tag.ExifImageWidth, Tag.ExifImageHeight))
    calibrated = sorted(2 * (xmp_number(xmp, f"CalibratedOpticalCenter{axis}") or 0) for axis in "XY")
    if exif_number(tags, Tag.DigitalZoomRatio) > 1.01 or xmp_text(xmp, "crs:HasCrop").lower() == "true":
        return None
    shapes = [stated[1] / stated[0]] if stated[0] else CAMERA_SHAPES
    if not (_is_among(long / short, shapes, 0.01) and _is_among(long / short, CAMERA_SHAPES, 0.01)):
        return None
    # An editor updates EXIF's size, and then a crop cannot be told from a reduction.
    is_edited = EDITORS.search(f"{exif.get(Tag.Software)} {xmp_text(xmp, 'CreatorTool')}")
    if is_edited and stated[1] in (0, long) and calibrated != [short, long]:
        return None
    taken_long = stated[1] or long
    dewarp = xmp_numbers(xmp, "DewarpData")  # fx, fy, cx, cy, k1, k2, p1, p2, k3
    if len(dewarp) == 9 and min(dewarp[:2]) > 0 and xmp_number(xmp, "DewarpFlag") == 0:
        # A picture of another shape than the sensor has the whole of its width or of its height.
        zoom = max(short / calibrated[0], long / calibrated[1]) if calibrated[0] > 0 else long / taken_long
        return Lens(zoom * math.sqrt(dewarp[0] * dewarp[1]), (dewarp[4], dewarp[5], dewarp[8]))
    focal = _from_equivalent(tags, short, long, taken_long) or _from_sensor(tags, long, taken_long)
    return Lens(focal) if focal else None


def _from_equivalent(tags: Mapping[int, Any], short: int, long: int, taken_long: float) -> float:
    """The 35 mm equivalent is for the whole sensor, of which a 16:9 or 4:3 picture may use only a part."""
    actual, equivalent = exif_number(tags, Tag.FocalLength), exif_number(tags, Tag.FocalLengthIn35mmFilm)
    crop_factor = equivalent / (actual or 1)
    if 2.4 < crop_factor < 3:
        # One-inch sensors are equally wide in both shapes. Those of 4:3 have 50 megapixels, behind an 8.7 mm lens.
        is_four_by_three = _is_among(taken_long, (4096, 8192), 0.005) or 8.6 <= actual <= 8.75
        return equivalent / FILM_WIDTH * (long if is_four_by_three else max(long, short * 3 / 2))
    shape = 3 / 2 if crop_factor < 1.8 else 4 / 3  # full-frame and APS-C; Four Thirds and smaller
    return equivalent / FILM_DIAGONAL * max(long / shape, short) * math.hypot(shape, 1)


def _from_sensor(tags: Mapping[int, Any], long: int, taken_long: float) -> float:
    """A width that no sensor has shows that EXIF's size is no longer the camera's."""
    unit = MILLIMETRES.get(int(exif_number(tags, Tag.FocalPlaneResolutionUnit) or 2), 0)
    width = taken_long * unit / (exif_number(tags, Tag.FocalPlaneXResolution) or math.inf)
    return exif_number(tags, Tag.FocalLength) / width * long if _is_among(width, SENSOR_WIDTHS, 0.025) else 0


def _is_among(value: float, usual: Sequence[float], tolerance: float) -> bool:
    return any(math.isclose(value, other, rel_tol=tolerance) for other in usual)
