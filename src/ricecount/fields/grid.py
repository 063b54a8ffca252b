"""Plots in rows and columns between four corners."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pyogrio
import pyproj
import shapely

from ricecount.errors import FieldError
from ricecount.images.georeference import WGS84, reproject

MOST_PLOTS = 100_000
DRIVERS = {".geojson": "GeoJSON", ".json": "GeoJSON", ".gpkg": "GPKG", ".shp": "ESRI Shapefile"}


def write_grid(
    path: Path, corners: str, crs_name: str, rows: int, columns: int, buffer_m: float, serpentine: bool, first: int
) -> float:
    """Row 1 runs from the first corner to the second. Returns a plot's mean area in square metres."""
    if path.suffix.lower() not in DRIVERS:
        raise FieldError(f"{path}: the name must end in {', '.join(DRIVERS)}")
    if path.exists():
        raise FieldError(f"{path} exists: move it away, or choose another --out")
    if rows * columns > MOST_PLOTS:
        raise FieldError(f"{rows * columns} plots is over the limit of {MOST_PLOTS}")
    try:
        crs = pyproj.CRS(crs_name)
        points = np.array(re.split(r"[\s,;]+", corners.strip()), float).reshape(4, 2)
        degrees = reproject(points, crs, WGS84)
    except pyproj.exceptions.ProjError:
        raise FieldError(f"{crs_name!r} is not a CRS on the Earth: give a code such as EPSG:32650") from None
    except ValueError:
        raise FieldError('give four corners, as in "x,y x,y x,y x,y"') from None
    if not (np.abs(degrees) <= (360, 90)).all():
        raise FieldError(f"the corners are not in {crs.name}: give longitude before latitude, or name their --crs")

    # True metres, whatever the corners are in.
    flat = pyproj.CRS(proj="aeqd", lon_0=degrees[0, 0], lat_0=degrees[0, 1], datum="WGS84")
    a, b, c, d = metres = reproject(degrees, WGS84, flat)
    field = shapely.Polygon(metres)
    if not field.is_valid or field.area < 0.999 * field.convex_hull.area:
        raise FieldError("the corners must go round the field in order, starting at plot 1 and along its row")
    across, down = np.linspace(0, 1, columns + 1)[:, None], np.linspace(0, 1, rows + 1)[:, None, None]
    mesh = (a + (b - a) * across) * (1 - down) + (d + (c - d) * across) * down  # [rows + 1, columns + 1, 2]
    places = [
        (row, columns - 1 - step if serpentine and row % 2 else step)
        for row, step in product(range(rows), range(columns))
    ]
    cells = shapely.polygons([mesh[[r, r, r + 1, r + 1], [k, k + 1, k + 1, k]] for r, k in places])
    shapes = shapely.buffer(cells, -buffer_m, join_style="mitre")
    if shapely.is_empty(shapes).any():
        raise FieldError(f"a buffer of {buffer_m:g} m leaves nothing of plots of {cells[0].area:.3g} m²")

    driver = DRIVERS[path.suffix.lower()]
    target = pyproj.CRS(WGS84) if driver == "GeoJSON" and not crs.to_epsg() else crs  # GeoJSON can name only a code
    placed = shapely.transform(shapes, lambda points: reproject(points, flat, target))
    fields = [first + np.arange(len(places)), *(np.array(places).T + 1)]
    path.parent.mkdir(parents=True, exist_ok=True)
    pyogrio.raw.write(
        path,
        shapely.to_wkb(placed),
        fields,
        ["plot", "row", "column"],
        driver=driver,
        geometry_type="Polygon",
        crs=target.to_wkt(),
    )
    return float(shapely.area(shapes).mean())
