"""A trial's plots as outlines, from GeoJSON, GeoPackage or a shapefile."""

from __future__ import annotations

import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyproj
import shapely

from ricecount.detections import Array
from ricecount.errors import FieldError, listing
from ricecount.fields.ids import ID_COLUMNS
from ricecount.images.mosaic import Mosaic
from ricecount.labels.sheet import tidy

SUFFIXES = (".geojson", ".json", ".gpkg", ".shp", ".zip")


@dataclass(frozen=True)
class Outlines:
    path: Path
    ids: list[str]
    shapes: Array
    crs: pyproj.CRS | None  # None: that of the mosaic
    attributes: list[dict[str, str]]

    def in_pixels(self, mosaic: Mosaic) -> Array:
        place = mosaic.georeference
        if not place:
            raise FieldError(f"{mosaic.path} has no CRS, so plots cannot be placed on it")
        try:
            shapes: Array = place.to_pixels(self.shapes, self.crs or place.crs)
        except pyproj.exceptions.ProjError:
            raise FieldError(f"the CRS of {self.path} cannot be converted to {place.crs.name}") from None
        picture = shapely.box(0, 0, mosaic.width, mosaic.height)
        if not np.isfinite(shapely.get_coordinates(shapes)).all() or not shapely.intersects(shapes, picture).any():
            raise FieldError(
                f"no plot lies on the mosaic. {self.path} spans {_extent(self.shapes)} "
                f"({self.crs.name if self.crs else 'it names no CRS'}), and {mosaic.path} spans "
                f"{_extent(place.to_map(picture))} ({place.crs.name})"
            )
        return shapes


def read_outlines(path: Path, id_column: str | None, layer: str | None) -> Outlines:
    if path.suffix.lower() not in SUFFIXES:
        raise FieldError(f"{path}: plots must be in a {', '.join(SUFFIXES)} file")
    try:
        with warnings.catch_warnings(action="ignore"):
            about, _, geometry, columns = pyogrio.raw.read(
                path.absolute(), layer or _polygon_layer(path), force_2d=True, datetime_as_string=True
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeDecodeError) as error:
        raise FieldError(f"{path} cannot be read as plots: {error}") from None
    if geometry is None or not len(geometry):
        raise FieldError(f"{path} holds no plots")
    shapes = shapely.from_wkb(geometry, on_invalid="fix")
    texts = {name: list(map(_text, column.tolist())) for name, column in zip(about["fields"], columns, strict=True)}
    key = _id_column(path, list(texts), id_column)
    ids = texts.pop(key) if key else [str(number) for number in range(1, len(shapes) + 1)]

    faults = [f"{times} plots have the id {name!r}" for name, times in Counter(ids).items() if name and times > 1]
    for number, (name, shape) in enumerate(zip(ids, shapes, strict=True), 1):
        if not name:
            faults.append(f"feature {number} has no {key}")
        elif shape is None or shape.is_empty or "Polygon" not in shape.geom_type:
            faults.append(f"plot {name} is not a polygon")
        elif not shape.is_valid:
            faults.append(f"the outline of plot {name} is faulty: {shapely.is_valid_reason(shape)}")
    if faults:
        raise FieldError(f"{path}: {listing(faults)}")

    crs = pyproj.CRS(about["crs"]) if about["crs"] else None
    # A GeoJSON that names no CRS is read as degrees, but many hold the mosaic's own coordinates.
    if crs and crs.is_geographic and np.abs(shapely.total_bounds(shapes)).max() > 360:
        crs = None
    return Outlines(path, ids, shapes, crs, [{name: texts[name][i] for name in texts} for i in range(len(ids))])


def _polygon_layer(path: Path) -> str:
    layers = dict(pyogrio.list_layers(path.absolute()).tolist())
    likely = [name for name, kind in layers.items() if kind and ("Polygon" in kind or kind == "Unknown")]
    if len(likely or layers) != 1:
        raise FieldError(f"{path}: say which layer holds the plots with --plot-layer; it has {', '.join(layers)}")
    return str(next(iter(likely or layers)))


def _id_column(path: Path, names: list[str], given: str | None) -> str | None:
    by_tidy = {tidy(name): name for name in names}
    found = next((by_tidy[name] for name in ([tidy(given)] if given else ID_COLUMNS) if name in by_tidy), None)
    if found or (not given and len(names) < 2):
        return found or next(iter(names), None)
    raise FieldError(f"{path}: say which field holds the plot ids with --plot-column; it has {', '.join(names)}")


def _text(value: Any) -> str:
    if value is None or value != value:  # an empty number is NaN
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _extent(shapes: Any) -> str:
    west, south, east, north = shapely.total_bounds(shapes)
    return f"x {west:.9g} to {east:.9g}, y {south:.9g} to {north:.9g}"
