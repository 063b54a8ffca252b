"""Where a mosaic's pixels lie on the Earth."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely
from affine import Affine

from ricecount.detections import Array
from ricecount.errors import ImageError
from ricecount.images.find import side_files

WGS84 = "EPSG:4326"
LOCAL_GRID = pyproj.CRS('LOCAL_CS["local coordinates",UNIT["metre",1]]')


@dataclass(frozen=True)
class Georeference:
    crs: pyproj.CRS
    transform: Affine  # from pixels to the CRS
    pixel_m2: float  # on the ground at the centre, whatever the CRS's units and distortion

    @classmethod
    def of(cls, file: Any) -> Georeference | None:
        """For an open rasterio dataset."""
        if file.transform.is_identity or not (crs := _crs_of(file)):
            return None
        side = 1000
        x, y = file.width / 2 - side / 2, file.height / 2 - side / 2
        square = apply(file.transform, np.array([(x, y), (x + side, y), (x + side, y + side), (x, y + side)]))
        area = square_metres(square, crs)
        if not area > 0:
            raise ImageError(f"its coordinates make no sense in its CRS, {crs.name}")
        return cls(crs, file.transform, area / side**2)

    def to_map(self, shapes: Any) -> Any:
        return shapely.transform(shapes, lambda points: apply(self.transform, points))

    def to_pixels(self, shapes: Any, crs: pyproj.CRS | None) -> Any:
        source = crs_beside(crs, self.crs)
        return shapely.transform(shapes, lambda points: apply(~self.transform, reproject(points, source, self.crs)))


def _crs_of(file: Any) -> pyproj.CRS | None:
    """GDAL reads the world file beside a TIFF, but not the .prj that comes with it."""
    if file.crs is not None:
        return pyproj.CRS(file.crs.to_wkt())
    for path in side_files(Path(file.name)):
        if path.suffix.lower() == ".prj":
            try:
                return pyproj.CRS(path.read_text(encoding="utf-8-sig"))
            except pyproj.exceptions.CRSError, UnicodeDecodeError:
                raise ImageError(f"{path.name} holds no CRS as WKT in UTF-8") from None
    return None


def square_metres(corners: Array, crs: pyproj.CRS) -> float:
    """A polygon's area on the ground, whatever the CRS's units and distortion."""
    if crs.geodetic_crs is None:  # a site's own grid, which is flat
        return float(shapely.Polygon(corners).area * crs.axis_info[0].unit_conversion_factor ** 2)
    return abs(pyproj.Geod(ellps="WGS84").polygon_area_perimeter(*reproject(corners, crs, WGS84).T)[0])


def crs_beside(crs: pyproj.CRS | None, other: pyproj.CRS) -> pyproj.CRS:
    """What coordinates in `crs` are taken to be in, where they must fit the `other`.

    A site's own grid is tied to no other. GeoJSON cannot name one, and so reads as degrees.
    """
    return crs if crs and crs.geodetic_crs and (other.geodetic_crs or not crs.is_geographic) else other


def apply(transform: Affine, points: Array) -> Array:
    matrix = np.reshape(transform[:6], (2, 3))
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


def reproject(points: Array, source: pyproj.CRS | str, target: pyproj.CRS | str) -> Array:
    """Points [N, 2] are x then y, so longitude comes before latitude."""
    if source == target:
        return points
    return np.column_stack(pyproj.Transformer.from_crs(source, target, always_xy=True).transform(*points.T))
