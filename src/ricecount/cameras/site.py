"""The coordinates that cameras are solved in: metres east, north and up from a point near the trial."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyproj

from ricecount.cameras.projection import Pose
from ricecount.detections import Array


@dataclass(frozen=True, eq=False)
class FlatSite:
    """A map's coordinates, taken as if the Earth were flat. OpenDroneMap and Pix4D solve in these."""

    crs: pyproj.CRS
    origin: Array  # x and y in the CRS, and an elevation in metres

    def from_map(self, points: Array) -> Array:
        """Points [N, 3] are x and y in the CRS, and elevations in metres."""
        unit = metres_in(self.crs)
        return np.asarray((points - self.origin) * (unit, unit, 1))


@dataclass(frozen=True, eq=False)
class CurvedSite:
    """The plane that touches the CRS's own ellipsoid. A shift to WGS 84 would move it by hundreds of metres."""

    crs: pyproj.CRS
    origin: Array  # geocentric
    geoid_m: float = 0  # the height above the ellipsoid that elevations are measured from

    @cached_property
    def axes(self) -> Array:
        """East, north and up as the rows of a geocentric matrix."""
        x, y, z = self.origin
        longitude, latitude, _ = self._to_geocentric.transform(x, y, z, direction="INVERSE")
        return axes_at(longitude, latitude)

    def from_map(self, points: Array) -> Array:
        degrees = self._to_degrees.transform(points[:, 0], points[:, 1])
        geocentric = np.column_stack(self._to_geocentric.transform(*degrees, points[:, 2] + self.geoid_m))
        return np.asarray((geocentric - self.origin) @ self.axes.T)

    @cached_property
    def _to_degrees(self) -> pyproj.Transformer:
        return pyproj.Transformer.from_crs(self.crs, self.crs.geodetic_crs, always_xy=True)

    @cached_property
    def _to_geocentric(self) -> pyproj.Transformer:
        shape = self.crs.ellipsoid
        assert shape
        return pyproj.Transformer.from_pipeline(f"+proj=cart +a={shape.semi_major_metre} +b={shape.semi_minor_metre}")

    @classmethod
    def around(cls, crs: pyproj.CRS, point: Array) -> CurvedSite:
        centred = cls(crs, np.zeros(3))
        return cls(
            crs, np.array(centred._to_geocentric.transform(*centred._to_degrees.transform(*point[:2]), point[2]))
        )


Site = FlatSite | CurvedSite


@dataclass(frozen=True)
class Cameras:
    site: Site
    # Each camera by the name or path that the file has for its photo. None for one that was not solved.
    poses: list[tuple[str, Pose | None]]


def axes_at(longitude: float, latitude: float) -> Array:
    east, north = np.radians([longitude, latitude])
    up = np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    eastwards = np.array([-np.sin(east), np.cos(east), 0])
    return np.array([eastwards, np.cross(up, eastwards), up])


def metres_in(crs: pyproj.CRS) -> float:
    """The length of its unit across the ground. A CRS in degrees measures lengths in metres."""
    return 1 if crs.is_geographic else crs.axis_info[0].unit_conversion_factor


def vertical_metres_in(crs: pyproj.CRS) -> float:
    """Without an axis for them, elevations have the unit of the others."""
    return crs.axis_info[2].unit_conversion_factor if len(crs.axis_info) > 2 else metres_in(crs)


def utm_at(longitude: float, latitude: float) -> pyproj.CRS:
    return pyproj.CRS.from_epsg((32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60)
