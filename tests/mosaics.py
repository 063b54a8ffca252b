"""GeoTIFFs and plot files for tests and benchmarks."""

import numpy as np
import pyogrio
import pyproj
import rasterio
import shapely
from affine import Affine

from ricecount.images.georeference import apply, reproject

UTM = "EPSG:32650"
CORNER = (500_000, 3_540_000)  # on the zone's central meridian, at 32° north
SHRINK = 0.9996  # a metre on the ground is this long on the map there


def placed(gsd_mm, crs=UTM):
    """The transform for pixels that are square and of this size on the ground, in any CRS."""
    side = gsd_mm / 1000 * SHRINK * 1000
    start, right, down = reproject(np.add(CORNER, [(0, 0), (side, 0), (0, -side)]), UTM, crs)
    return Affine(*np.column_stack([(right - start) / 1000, (down - start) / 1000, start]).ravel())


def write_mosaic(path, pixels, gsd_mm=2, crs=UTM, descriptions=None, **profile):
    height, width, bands = pixels.shape
    place = {"crs": crs, "transform": placed(gsd_mm, crs)} if crs else {}
    profile = {"driver": "GTiff", "width": width, "height": height, "count": bands, "dtype": pixels.dtype} | profile
    with rasterio.open(path, "w", **place, **profile) as file:
        file.write(pixels.transpose(2, 0, 1))
        if descriptions:
            file.descriptions = descriptions
    return path


def write_plots(path, boxes, gsd_mm=2, crs=UTM, field="plot"):
    """`boxes` maps each id to x1, y1, x2, y2 in the pixels of a mosaic in UTM."""
    shapes = shapely.transform(
        shapely.box(*np.array(list(boxes.values())).T), lambda xy: reproject(apply(placed(gsd_mm), xy), UTM, crs)
    )
    ids = np.array(list(boxes), object if isinstance(next(iter(boxes)), str) else int)
    pyogrio.raw.write(
        path, shapely.to_wkb(shapes), [ids], [field], geometry_type="Polygon", crs=pyproj.CRS(crs).to_wkt()
    )
    return path
