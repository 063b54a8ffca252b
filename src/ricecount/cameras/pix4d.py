"""Pix4Dmapper's `1_initial/params` folder."""

import re
from pathlib import Path

import numpy as np
import pyproj

from ricecount.cameras.projection import Intrinsics, Pose
from ricecount.cameras.site import Cameras, FlatSite, metres_in, vertical_metres_in
from ricecount.errors import FieldError

ENDING = "_calibrated_camera_parameters.txt"
NUMBERS_A_CAMERA = 26  # K, three radial and two tangential terms, the position and the rotation
_PHOTO = re.compile(r"^(.+\.[A-Za-z]{3,4})[ \t]+(\d+)[ \t]+(\d+)[ \t]*$", re.MULTILINE)


def read_pix4d(path: Path, otherwise: pyproj.CRS | None) -> Cameras:
    """`otherwise` is the CRS to take where the folder names none."""
    offset, wkt = (path.with_name(path.name.removesuffix(ENDING) + end) for end in ("_offset.xyz", "_wkt.prj"))
    if not offset.is_file():
        raise FieldError(f"{path} needs {offset.name} beside it, which says where the cameras are")
    crs = pyproj.CRS(wkt.read_text(encoding="utf-8-sig")) if wkt.is_file() else otherwise
    if not crs or crs.is_geographic:
        raise FieldError(f"{path} needs {wkt.name} beside it, with the project's output coordinate system")
    across, up = metres_in(crs), vertical_metres_in(crs)
    origin = np.array(offset.read_text(encoding="utf-8-sig").split(), float) * (1, 1, up)

    _, *parts = _PHOTO.split(path.read_text(encoding="utf-8-sig", errors="replace"))
    poses: list[tuple[str, Pose | None]] = []
    lenses: dict[tuple[object, ...], Intrinsics] = {}
    for name, width, height, text in zip(*(parts[start::4] for start in range(4)), strict=True):
        numbers = np.array(text.split(), float)
        if len(numbers) != NUMBERS_A_CAMERA:
            raise ValueError(f"{name} has {len(numbers)} numbers, and a perspective lens has {NUMBERS_A_CAMERA}")
        lens = Intrinsics(
            int(width), int(height), numbers[:6].reshape(2, 3), tuple(numbers[9:12]), tuple(numbers[12:14])
        )
        lens = lenses.setdefault((width, height, *numbers[:14]), lens)
        poses.append((name, Pose(numbers[14:17] * (across, across, up), numbers[17:].reshape(3, 3), lens)))
    return Cameras(FlatSite(crs.to_2d(), origin), poses)
