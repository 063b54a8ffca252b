"""Poses from the tags that DJI's drones write while they have an RTK fix."""

from dataclasses import dataclass

import numpy as np
import pyproj

from ricecount.cameras.projection import Intrinsics, Pose, rotation_about
from ricecount.cameras.site import Cameras, CurvedSite
from ricecount.detections import Array
from ricecount.images.camera import Camera
from ricecount.images.georeference import WGS84
from ricecount.images.photo import Header
from ricecount.images.tags import xmp_number, xmp_numbers

FIXED = 50  # `RtkFlag`; 34 is a float solution, and 16 ordinary GPS
MOST_DEVIATION = 0.1  # metres
_CALIBRATION = ("FocalLength", "OpticalCenterX")
_NORTH_EAST_DOWN = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])  # and back to east, north and up
_RIGHT_DOWN_AHEAD = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]])  # from the gimbal's ahead, right and down


@dataclass(frozen=True, eq=False)
class Fix:
    place: Array  # longitude, latitude and metres above the ellipsoid
    rotation: Array  # from east, north and up to the camera's axes
    intrinsics: Intrinsics


def read_fix(camera: Camera, header: Header) -> Fix | None:
    """None without a fix, the gimbal's angles or a known lens."""
    xmp, position = camera.xmp, camera.position
    deviation = max(xmp_number(xmp, f"RtkStd{axis}") or 0 for axis in ("Lon", "Lat"))
    if xmp_number(xmp, "RtkFlag") != FIXED or deviation > MOST_DEVIATION or not camera.lens:
        return None
    # EXIF has the position too, but may round it. The Phantom 4 RTK misspells its tag.
    longitude = xmp_number(xmp, "GpsLongt?itude") or (position and position.longitude)
    latitude = xmp_number(xmp, "GpsLatitude") or (position and position.latitude)
    angles = [xmp_number(xmp, f"Gimbal{axis}Degree") for axis in ("Yaw", "Pitch", "Roll")]
    numbers = np.array([longitude, latitude, xmp_number(xmp, "AbsoluteAltitude"), *angles], float)
    if np.isnan(numbers).any() or abs(numbers[1]) > 90:
        return None
    yaw, pitch, roll = map(rotation_about, np.radians(numbers[3:, None]) * np.eye(3)[::-1])  # about z, y and x
    rotation = _RIGHT_DOWN_AHEAD @ (yaw @ pitch @ roll).T @ _NORTH_EAST_DOWN
    return Fix(numbers[:3], rotation, _intrinsics(camera, header))


def from_fixes(fixes: dict[str, Fix]) -> Cameras:
    """Over a field, north turns by far less than a gimbal can tell."""
    places = np.array([fix.place for fix in fixes.values()])
    site = CurvedSite.around(pyproj.CRS(WGS84), places[0])
    positions = zip(fixes.items(), site.from_map(places), strict=True)
    return Cameras(site, [(name, Pose(position, fix.rotation, fix.intrinsics)) for (name, fix), position in positions])


def _intrinsics(camera: Camera, header: Header) -> Intrinsics:
    assert camera.lens
    width, height = (header.width, header.height)[:: -1 if header.orientation[0] else 1]
    matrix, tangential = np.eye(2, 3) * camera.lens.focal_pixels, (0.0, 0.0)
    if camera.lens.radial:
        fx, fy, cx, cy, _, _, p1, p2, _ = xmp_numbers(camera.xmp, "DewarpData")
        matrix, tangential = np.array([[fx, 0, cx], [0, fy, cy]]) * matrix[0, 0] / np.sqrt(fx * fy), (p1, p2)
    elif min(calibrated := [xmp_number(camera.xmp, f"Calibrated{name}") or 0 for name in _CALIBRATION]) > 0:
        matrix = np.eye(2, 3) * calibrated[0] * width / (2 * calibrated[1])  # EXIF rounds it to a millimetre
    matrix[:, 2] += width / 2, height / 2
    return Intrinsics(width, height, matrix, camera.lens.radial, tangential)
