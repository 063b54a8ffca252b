"""A trial's plots as planes in the cameras' coordinates."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from ricecount.cameras.site import Site, metres_in, utm_at
from ricecount.detections import Array
from ricecount.errors import FieldError
from ricecount.fields.outlines import Outlines
from ricecount.flights.surface import elevations, surface_crs
from ricecount.images.georeference import WGS84, crs_beside, reproject, square_metres

SIDE = 100  # metres, of the square by which the site is tied to the map


@dataclass(frozen=True, eq=False)
class Canopy:
    shapes: Array  # in the site's x and y
    planes: Array  # [N, 3]: z is x, y and 1 times these. NaN for a plot that the surface model lacks
    elevations: Array  # of each plot's centre, as the user knows them
    crs: pyproj.CRS  # of maps: one with straight axes
    to_map: Array  # [3, 2], from the site's x, y and 1
    ground_m2: float  # in a square metre of the site, which a map's projection stretches

    @cached_property
    def centres(self) -> Array:
        """[N, 3]."""
        return self.lifted(np.arange(len(self.shapes)), shapely.get_coordinates(shapely.centroid(self.shapes)))

    @cached_property
    def known(self) -> Array:
        """The numbers of the plots that have an elevation."""
        return np.flatnonzero(np.isfinite(self.elevations))

    def lifted(self, plot: int | Array, points: Array) -> Array:
        """Points [N, 2] on the plane of one plot, or each on that of its own."""
        plane = self.planes[plot]
        return np.column_stack([points, (points * plane[..., :2]).sum(axis=1) + plane[..., 2]])

    def hit(self, plot: int, origin: Array, rays: Array) -> Array:
        """Where rays [..., 3] from above meet the plot's plane, as x and y."""
        normal = np.append(-self.planes[plot, :2], 1)
        lengths = (self.planes[plot, 2] - origin @ normal) / (rays @ normal)
        return np.asarray(origin[:2] + lengths[..., None] * rays[..., :2])

    def on_map(self, points: Array) -> Array:
        return np.asarray(points @ self.to_map[:2] + self.to_map[2])

    def area_m2(self, shape: Any) -> float:
        return float(shape.area * self.ground_m2)


def place_plots(outlines: Outlines, site: Site, surface: Path | float, offset_m: float = 0) -> Canopy:
    # Plots without a CRS have the cameras'. If that is in degrees, they were drawn on a map like the surface.
    crs = crs_beside(outlines.crs, site.crs)
    if not outlines.crs and crs.is_geographic and np.abs(shapely.total_bounds(outlines.shapes)).max() > 360:
        if not (lent := surface_crs(surface)) or lent.is_geographic:
            raise FieldError(f"{outlines.path} names no CRS, and the cameras have only degrees: save it with its CRS")
        crs = lent
    points, plot = shapely.get_coordinates(outlines.shapes, return_index=True)
    heights = elevations(surface, outlines.shapes, crs) + offset_m
    is_known = np.isfinite(heights)
    filled = np.where(is_known, heights, np.nanmedian(heights))

    def in_site(points: Array, crs: pyproj.CRS, heights: Array) -> Array:
        return site.from_map(np.column_stack([reproject(points, crs, site.crs), heights]))

    try:
        placed = in_site(points, crs, filled)
    except pyproj.exceptions.ProjError:
        raise FieldError(f"the CRS of {outlines.path} cannot be converted to {site.crs.name}") from None
    if not np.isfinite(placed).all():
        raise FieldError(f"the coordinates of {outlines.path} make no sense in {crs.name}")

    starts = np.flatnonzero(np.diff(plot)) + 1
    planes = np.array([_plane_through(corners) for corners in np.split(placed, starts)])
    rises = np.bincount(plot, heights - placed[:, 2]) / np.bincount(plot)
    shapes = shapely.set_coordinates(outlines.shapes.copy(), placed[:, :2])
    planes[np.isnan(rises)] = np.nan
    centres = shapely.get_coordinates(shapely.centroid(shapes))

    map_crs = utm_at(*reproject(points[:1], crs, WGS84)[0]) if crs.is_geographic else crs
    middle = reproject(points.mean(axis=0, keepdims=True), crs, map_crs)
    square = middle + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * SIDE / 2 / metres_in(map_crs)
    in_metres = in_site(square, map_crs, np.full(4, np.median(filled)))[:, :2]
    return Canopy(
        shapes,
        planes,
        (centres * planes[:, :2]).sum(axis=1) + planes[:, 2] + rises,
        map_crs,
        np.linalg.lstsq(np.column_stack([in_metres, np.ones(4)]), square)[0],
        square_metres(square, map_crs) / shapely.Polygon(in_metres).area,
    )


def _plane_through(corners: Array) -> Array:
    centre = corners.mean(axis=0)
    slopes = np.linalg.lstsq(corners[:, :2] - centre[:2], corners[:, 2] - centre[2])[0]
    return np.append(slopes, centre[2] - slopes @ centre[:2])
