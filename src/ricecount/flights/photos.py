"""A flight's photos, each with its camera."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PureWindowsPath

import numpy as np
import pyproj

from ricecount.cameras.dji import Fix, from_fixes, read_fix
from ricecount.cameras.matching import match_photos
from ricecount.cameras.projection import Intrinsics, Pose
from ricecount.cameras.reading import KINDS, read_cameras
from ricecount.cameras.site import Cameras, Site
from ricecount.counting.result import Failure
from ricecount.detections import Array
from ricecount.errors import FieldError, ImageError, listing, some
from ricecount.images.camera import read_camera
from ricecount.images.georeference import WGS84, reproject
from ricecount.images.photo import Header, Photo

MOST_NAMED = 100


@dataclass(frozen=True)
class _Tags:
    header: Header
    degrees: tuple[float, float]  # longitude and latitude, or NaN
    above_take_off: float | None
    fix: Fix | None


@dataclass
class PosedPhotos:
    """Mappings are by the number of a pose. Poses without a photo are kept, so that losing one moves no other view."""

    site: Site
    from_gps_m: float  # how far the cameras are from where their photos' GPS puts them
    poses: list[Pose] = field(default_factory=list)
    paths: dict[int, Path] = field(default_factory=dict)
    above_take_off: dict[int, float] = field(default_factory=dict)
    failures: dict[Path, Failure] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def pose_photos(photos: Sequence[Path], file: Path | None, otherwise: pyproj.CRS | None) -> PosedPhotos:
    """From a file of cameras, or else from RTK tags. `otherwise` is the CRS for a file that names none."""
    tags, failures = dict[Path, _Tags](), dict[Path, Failure]()
    for photo in photos:
        try:
            tags[photo] = _read_tags(photo, with_fix=not file)
        except ImageError as error:
            failures[photo] = Failure(str(photo), str(error))
    if not tags:
        raise _none_usable(failures)
    if file:
        cameras = read_cameras(file, otherwise)
        matched, from_gps_m = _matched(cameras, file, photos, tags)
    else:
        (cameras, matched), from_gps_m = _from_tags(tags), 0

    posed, as_displayed = PosedPhotos(cameras.site, from_gps_m, failures=failures), cache(Intrinsics.as_displayed)
    missing, unsolved = [], list(tags.keys() - matched.values())
    for number, (name, pose) in enumerate(cameras.poses):
        path = matched.get(number)
        if not pose:
            unsolved += [path] if path and path in tags else []
            continue
        if not path:
            missing.append(PureWindowsPath(name).name)
        elif own := tags.get(path):
            try:
                pose = replace(pose, intrinsics=as_displayed(pose.intrinsics, own.header))
                posed.paths[len(posed.poses)] = path
                posed.above_take_off |= {len(posed.poses): own.above_take_off} if own.above_take_off else {}
            except ImageError as error:
                failures[path] = Failure(str(path), str(error))
        posed.poses.append(pose)
    if not posed.paths:
        raise _none_usable(failures) if failures else FieldError(f"{file} has solved none of these photos")

    lack = f"a solved camera in {file}" if file else "an RTK fix, the gimbal's angles and a known lens"
    if unsolved:
        posed.notes.append(f"photos without {lack} are not used: {some(sorted(map(str, unsolved)), MOST_NAMED)}")
    if missing:
        posed.notes.append(f"photos of {file} are missing: {some(sorted(missing), MOST_NAMED)}")
    if not file:
        posed.notes.append(
            "the cameras are from RTK tags, and a gimbal's angles may be a degree or two off: "
            "check the outlines in the report"
        )
    return posed


def _none_usable(failures: dict[Path, Failure]) -> FieldError:
    return FieldError(f"no picture can be used: {listing([f'{path}: {f.error}' for path, f in failures.items()], 5)}")


def _read_tags(photo: Path, with_fix: bool) -> _Tags:
    header, camera = Header.read(photo), read_camera(photo)
    if header.is_jpeg and not _ends_as_a_jpeg(photo):
        Photo.open(photo).verify()
    degrees = (camera.position.longitude, camera.position.latitude) if camera.position else (np.nan, np.nan)
    return _Tags(header, degrees, camera.above_take_off, read_fix(camera, header) if with_fix else None)


def _ends_as_a_jpeg(photo: Path) -> bool:
    """Most photos are never decoded, and this shows cheaply which may be cut short. Some cameras add other data."""
    with photo.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 4096, 0))
        return b"\xff\xd9" in file.read()


def _from_tags(tags: dict[Path, _Tags]) -> tuple[Cameras, dict[int, Path]]:
    fixes = {photo: own.fix for photo, own in tags.items() if own.fix}
    if not fixes:
        has_gps = any(np.isfinite(own.degrees[0]) for own in tags.values())
        cause = (
            "these photos have GPS, but no RTK fix with DJI's gimbal and lens tags. Ordinary GPS errs by a metre or "
            "more, and a metre's error is another plot"
            if has_gps
            else "these pictures are neither georeferenced orthomosaics nor photos with an RTK fix"
        )
        raise FieldError(
            f"--plots needs to know where each photo was taken: {cause}. Align the photos, and give --cameras: "
            f"{KINDS}. For photos that each show one plot, use --book or --region in place of --plots"
        )
    return from_fixes({str(photo): fix for photo, fix in fixes.items()}), dict(enumerate(fixes))


def _matched(
    cameras: Cameras, file: Path, photos: Sequence[Path], tags: dict[Path, _Tags]
) -> tuple[dict[int, Path], float]:
    """Each photo by the number of its camera, and the usual distance between the two."""
    names = [name for name, _ in cameras.poses]
    solved_at = np.array([pose.position[:2] if pose else (np.nan, np.nan) for _, pose in cameras.poses])
    degrees = np.array([tags[photo].degrees if photo in tags else (np.nan, np.nan) for photo in photos])
    taken_at = _in_site(degrees, cameras.site)
    matched = match_photos(names, solved_at, [str(photo.absolute()) for photo in photos], taken_at)
    if not matched:
        raise FieldError(
            f"no photo ({some(list(map(str, photos)), 3)}) is one of those in {file} ({some(names, 3)}), "
            "or their names are not unique"
        )
    apart = np.hypot(*(taken_at[list(matched)] - solved_at[list(matched.values())]).T)
    known = apart[np.isfinite(apart)]
    return {camera: photos[photo] for photo, camera in matched.items()}, float(np.median(known)) if known.size else 0


def _in_site(degrees: Array, site: Site) -> Array:
    if not site.crs.geodetic_crs:
        return np.full_like(degrees, np.nan)
    return site.from_map(np.column_stack([reproject(degrees, WGS84, site.crs), np.zeros(len(degrees))]))[:, :2]
