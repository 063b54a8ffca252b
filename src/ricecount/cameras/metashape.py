"""A Metashape project (.psx or .psz), or its cameras exported as XML."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

import numpy as np
import pyproj

from ricecount.cameras.projection import Intrinsics, Pose
from ricecount.cameras.site import Cameras, CurvedSite, FlatSite, Site, vertical_metres_in
from ricecount.detections import Array
from ricecount.errors import FieldError, some
from ricecount.images.georeference import LOCAL_GRID


def read_metashape(path: Path) -> Cameras:
    chunk, place = _chunk(path)
    if chunk.find("transform/rotation") is None:
        raise FieldError(f"{path} is not georeferenced: align it with the photos' GPS or with ground control")
    crs = _crs(chunk.findtext("reference") or "")
    origin, turn = _numbers(chunk, "transform/translation"), _numbers(chunk, "transform/rotation").reshape(3, 3)
    scale, site = float(chunk.findtext("transform/scale") or 1), CurvedSite(crs.to_2d(), origin) if crs else None
    turn = site.axes @ turn if site else turn
    sensors = {sensor.get("id"): sensor for sensor in chunk.iterfind("sensors/sensor")}
    lenses, photos = dict[str | None, Intrinsics](), _photos(chunk, place)
    poses: list[tuple[str, Pose | None]] = []
    # Each part that was aligned apart from the rest has coordinates of its own.
    component = next((each.get("active_id") for each in chunk.iterfind("components")), None)
    # A multispectral camera's further bands follow their master, and have no pose.
    cameras = [each for each in chunk.iterfind("cameras//camera") if each.get("master_id") in (None, each.get("id"))]
    for camera in cameras:
        name, sensor, pose = photos.get(camera.get("id")) or camera.attrib["label"], camera.get("sensor_id"), None
        is_usable = _is_on(camera) and camera.get("component_id", component) == component
        if is_usable and camera.find("transform") is not None:
            if sensor not in lenses:
                lenses[sensor] = _intrinsics(path, sensors[sensor])
            placed = _numbers(camera, "transform").reshape(4, 4)[:3]
            pose = Pose(scale * turn @ placed[:, 3], (turn @ placed[:, :3]).T, lenses[sensor])
        poses.append((name, pose))
    if not (site and crs):
        return Cameras(FlatSite(LOCAL_GRID, origin), poses)
    return Cameras(_on_geoid(site, crs, chunk, cameras, poses), poses)


def _chunk(path: Path) -> tuple[Element, Path]:
    """The one that was active when the project was saved, and its file."""
    document, place = _document(path), path
    if link := document.get("path"):
        place = path.parent / link.replace("{projectname}", path.stem)
        if not place.is_file():
            raise FieldError(f"{path} needs its folder beside it, with {place}")
        document = _document(place)
    chunks = list(document.iter("chunk"))
    active = next((each.get("active_id") for each in document.iter("chunks")), None)
    chosen = chunks if len(chunks) == 1 else [chunk for chunk in chunks if active and chunk.get("id") == active]
    if len(chosen) != 1:
        names = some([chunk.get("label", "unnamed") for chunk in chunks])
        raise FieldError(
            f"{path} has several chunks ({names}): export the cameras of one"
            if chunks
            else f"{path} is neither a Metashape project nor its cameras, exported as Agisoft XML"
        )
    return _followed(chosen[0], place)


def _followed(element: Element, place: Path) -> tuple[Element, Path]:
    """A project keeps each part in a file of its own."""
    link = element.get("path")
    return (_document(place.parent / link), place.parent / link) if link else (element, place)


def _document(path: Path) -> Element:
    if path.suffix.lower() not in (".zip", ".psz"):
        return fromstring(path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        return fromstring(archive.read("doc.xml"))


def _photos(chunk: Element, place: Path) -> dict[str | None, str]:
    """By their cameras' ids. An export has only labels."""
    frames = [_followed(frame, place)[0] for frame in chunk.findall("frames/frame")[:1]]
    return {
        camera.get("camera_id"): photo.attrib["path"]
        for frame in frames
        for camera in frame.iterfind("cameras/camera")
        for photo in camera.iterfind("photo")
    }


def _crs(wkt: str) -> pyproj.CRS | None:
    """None for local coordinates. Metashape spells some projections in its own way, so a code comes first."""
    if not wkt or wkt.startswith("LOCAL_CS"):
        return None
    if compound := re.fullmatch(r'COMPD_CS\["[^"]*",(.*),(VERT_CS.*)\]', wkt, re.DOTALL):
        across, unit = _crs(compound[1]), float(re.findall(r'UNIT\["[^"]*",([\d.]+)', compound[2])[0])
        up = f'VERT_CS["elevation",VERT_DATUM["unknown",2005],UNIT["unit",{unit}],AXIS["Up",UP]]'
        return pyproj.crs.CompoundCRS("with a geoid", [across, up])
    code = re.search(r'AUTHORITY\["EPSG","(\d+)"\]\]$', wkt.strip())
    return pyproj.CRS.from_epsg(code[1]) if code else pyproj.CRS(wkt)


def _on_geoid(
    site: CurvedSite, crs: pyproj.CRS, chunk: Element, cameras: list[Element], poses: list[tuple[str, Pose | None]]
) -> Site:
    """With a geoid, the project's elevations are above that, and its cameras above the ellipsoid.

    The geoid's file is not at hand. Where the cameras' own positions placed the project, they tell its height.
    """
    is_placed_by_cameras = not any(map(_is_on, chunk.iterfind("markers//reference")))
    are_in_its_crs = chunk.findtext("camera_reference") in (None, chunk.findtext("reference"))
    if not (crs.is_compound and is_placed_by_cameras and are_in_its_crs):
        return site
    rises = [
        pose.position[2] - site.from_map(np.array([[*given[:2], given[2] * vertical_metres_in(crs)]]))[0, 2]
        for camera, (_, pose) in zip(cameras, poses, strict=True)
        for reference in camera.iterfind("reference[@z]")
        if pose and _is_on(reference) and (given := [float(reference.attrib[axis]) for axis in "xyz"])
    ]
    return replace(site, geoid_m=float(np.median(rises))) if rises else site


def _intrinsics(path: Path, sensor: Element) -> Intrinsics:
    """A lens that was held fixed has only its initial calibration."""
    if (model := sensor.get("type", "frame")) != "frame":
        raise FieldError(f"{path}: a {model} lens cannot be used; set the camera type to Frame, and align again")
    calibrations = sorted(sensor.iterfind("calibration"), key=lambda each: each.get("class") != "adjusted")
    if not calibrations or calibrations[0].find("f") is None:
        raise FieldError(f"{path} has no calibration for {sensor.get('label')}: optimise the cameras, and save again")
    size = [*calibrations[0].findall("resolution"), *sensor.findall("resolution")][0]
    width, height = int(size.attrib["width"]), int(size.attrib["height"])
    names = ("f", "cx", "cy", "b1", "b2", "p1", "p2", "k1", "k2", "k3", "k4")
    f, cx, cy, b1, b2, p1, p2, *radial = (float(calibrations[0].findtext(name) or 0) for name in names)
    matrix = np.array([[f + b1, b2, width / 2 + cx], [0, f, height / 2 + cy]])
    return Intrinsics(width, height, matrix, tuple(radial), (p2, p1))  # its p1 is OpenCV's p2


def _is_on(element: Element) -> bool:
    return element.get("enabled") not in ("false", "0")


def _numbers(element: Element, name: str) -> Array:
    return np.array((element.findtext(name) or "").split(), float)
