"""The canopy's elevation at each plot: from a surface model, or one number for all."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely
from rasterio.windows import Window

from ricecount.cameras.site import vertical_metres_in
from ricecount.detections import Array
from ricecount.errors import FieldError, ImageError
from ricecount.images.georeference import Georeference, apply
from ricecount.images.mosaic import open_dataset

SAMPLES = 32  # along each side of a plot's bounds, at most
LEAST_KNOWN = 0.25  # of a plot
CANOPY_SHARE = 0.7  # the quantile to start from: above the soil between rows, and below poles and stray points
CANOPY_DEPTH = 0.25  # metres: what is further from the canopy has no say in it
STEEPEST = 0.35  # a slope beyond this is a step, as at a bund or where the crop has lodged
HIGHEST = 9000  # metres: a value as far from 0 stands for a hole, whether or not the file says so
UNITS = {"m": 1, "metre": 1, "meter": 1, "ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "us survey foot": 1200 / 3937}


def surface_crs(surface: Path | float | None) -> pyproj.CRS | None:
    if not isinstance(surface, Path):
        return None
    try:
        with open_dataset(surface) as file:
            return _place_of(surface, file).crs
    except ImageError as error:
        raise FieldError(f"{surface} cannot be read as a surface model: {error}") from None


def elevations(surface: Path | float, shapes: Array, crs: pyproj.CRS) -> Array:
    """Metres at each of the shapes' coordinates, on a plane for each shape. NaN where the surface has too little."""
    if not isinstance(surface, Path):
        return np.full(shapely.get_num_coordinates(shapes).sum(), surface)
    try:
        with open_dataset(surface) as file:
            place = _place_of(surface, file)
            unit = UNITS.get((file.units[0] or "").lower()) or vertical_metres_in(place.crs)
            found = [_under(file, shape, unit, math.sqrt(place.pixel_m2)) for shape in place.to_pixels(shapes, crs)]
            if all(np.isnan(each[0]) for each in found):
                corners = apply(place.transform, np.array([(0, file.height), (file.width, 0)])).ravel()
                raise FieldError(
                    f"{surface} has no elevations under any plot. It spans x {corners[0]:.9g} to {corners[2]:.9g}, "
                    f"y {corners[1]:.9g} to {corners[3]:.9g} ({place.crs.name})"
                )
            return np.concatenate(found)
    except (ImageError, pyproj.exceptions.ProjError) as error:
        raise FieldError(f"{surface} cannot be read as a surface model: {error}") from None


def _place_of(path: Path, file: Any) -> Georeference:
    if file.count > 2 or file.dtypes[0] == "uint8":
        raise FieldError(f"{path} is a picture, and no surface model: give the DSM, a GeoTIFF of elevations")
    if not (place := Georeference.of(file)):
        raise FieldError(f"{path} has no CRS, so plots cannot be placed on it")
    return place


def _under(file: Any, shape: Any, unit: float, pixel_m: float) -> Array:
    """`shape` is in the file's pixels."""
    corners = shapely.get_coordinates(shape)
    unknown, size = np.full(len(corners), np.nan), (file.width, file.height)
    if not np.isfinite(corners).all():
        return unknown
    start, stop = np.floor(corners.min(axis=0)).clip(0, size), np.ceil(corners.max(axis=0)).clip(0, size)
    if (stop <= start).any():
        return unknown
    steps = np.minimum(stop - start, SAMPLES).astype(int)
    read = file.read(1, window=Window(*start, *(stop - start)), out_shape=tuple(steps[::-1]), masked=True)
    values = ((read.astype(float).filled(np.nan) * file.scales[0] + file.offsets[0]) * unit).ravel()
    places = start + (np.indices(read.shape).reshape(2, -1).T[:, ::-1] + 0.5) * (stop - start) / steps
    is_inside = shapely.contains_xy(shape, *places.T)
    is_inside |= not is_inside.any()  # a plot may be smaller than a pixel
    is_known = is_inside & (np.abs(values) < HIGHEST)
    on_the_file = shapely.clip_by_rect(shape, 0, 0, *size).area / shape.area
    if on_the_file * is_known.sum() / is_inside.sum() < LEAST_KNOWN:
        return unknown
    centre = places[is_known].mean(axis=0)
    plane = canopy_plane((places[is_known] - centre) * pixel_m, values[is_known])
    return np.asarray((corners - centre) * pixel_m @ plane[:2] + plane[2])


def canopy_plane(places: Array, values: Array) -> Array:
    """The slopes along x and y, and the elevation at 0, of the top layer of these points. Tukey's biweight."""
    level = np.array([0, 0, np.quantile(values, CANOPY_SHARE, method="nearest")])
    plane, terms = level, np.column_stack([places, np.ones(len(places))])
    for _ in range(20):
        residuals = values - terms @ plane
        weighted = terms.T * np.square(1 - np.square(residuals / CANOPY_DEPTH).clip(max=1))
        # The small ridge keeps a slope at 0 along which the points do not spread.
        step = np.linalg.solve(weighted @ terms + 1e-6 * np.eye(3), weighted @ residuals)
        plane = plane + step
        if np.abs(step).max() < 1e-3:
            break
    return plane if np.hypot(*plane[:2]) <= STEEPEST else level
