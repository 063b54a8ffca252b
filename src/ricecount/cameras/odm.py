"""OpenDroneMap's `opensfm/reconstruction.json`."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

import ijson
import numpy as np
import pyproj

from ricecount.cameras.projection import Intrinsics, Pose, rotation_about
from ricecount.cameras.site import Cameras, CurvedSite, FlatSite, Site, utm_at
from ricecount.errors import FieldError
from ricecount.images.georeference import WGS84, reproject

MODELS = ("brown", "perspective", "radial", "simple_radial")


def read_odm(path: Path) -> Cameras:
    """A flight that fell apart has several reconstructions, which share one origin."""
    lenses, shots, origins = (_of_each(path, key) for key in ("cameras", "shots", "reference_lla"))
    if not shots:
        raise FieldError(f"{path} holds no solved cameras: give OpenDroneMap's opensfm/reconstruction.json")
    if not origins or not (origins[0]["longitude"] or origins[0]["latitude"]):
        raise FieldError(f"{path} is not georeferenced: process the photos with their GPS or with ground control")
    poses: list[tuple[str, Pose | None]] = []
    for own_lenses, own_shots in zip(lenses, shots, strict=True):
        used = {key: _intrinsics(path, own_lenses[key]) for key in {shot["camera"] for shot in own_shots.values()}}
        for name, shot in own_shots.items():
            rotation = rotation_about(np.array(shot["rotation"], float))
            poses.append((name, Pose(-rotation.T @ shot["translation"], rotation, used[shot["camera"]])))
    return Cameras(_site(path, origins[0]), poses)


def _of_each(path: Path, key: str) -> list[dict[str, Any]]:
    """Streamed, as the file also holds millions of tie points."""
    with path.open("rb") as file:
        file.seek(len(BOM_UTF8) if file.read(len(BOM_UTF8)) == BOM_UTF8 else 0)
        try:
            return list(ijson.items(file, f"item.{key}", use_float=True))
        except ijson.JSONError as error:
            raise ValueError(str(error).splitlines()[0]) from None


def _site(path: Path, origin: dict[str, float]) -> Site:
    """OpenDroneMap moves the reconstruction into UTM, and keeps OpenSfM's own under another name."""
    point = np.array([origin["longitude"], origin["latitude"], origin["altitude"]], float)
    if "topocentric" in path.name:
        return CurvedSite.around(pyproj.CRS(WGS84), point)
    crs = utm_at(*point[:2])
    return FlatSite(crs, np.append(reproject(point[None, :2], WGS84, crs), point[2]))


def _intrinsics(path: Path, lens: dict[str, Any]) -> Intrinsics:
    """Its lengths are shares of the picture's longer side, from the centre."""
    if (model := lens.get("projection_type", "perspective")) not in MODELS:
        raise FieldError(f"{path}: a {model} lens cannot be used; process the photos with --camera-lens brown")
    width, height = lens["width"], lens["height"]
    fx, fy = (lens["focal"],) * 2 if "focal" in lens else (lens["focal_x"], lens["focal_y"])
    matrix = np.array([[fx, 0, lens.get("c_x", 0)], [0, fy, lens.get("c_y", 0)]], float) * max(width, height)
    matrix[:, 2] += width / 2, height / 2
    radial = tuple(float(lens.get(name, 0)) for name in ("k1", "k2", "k3"))
    return Intrinsics(width, height, matrix, radial, (lens.get("p1", 0), lens.get("p2", 0)))
