"""A trial's plots as outlines with their attributes, and where they lie on a mosaic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from ricecount.detections import Array
from ricecount.errors import FieldError, listing, some
from ricecount.fields.ids import id_columns
from ricecount.fields.layers import read_layer
from ricecount.images.georeference import LOCAL_GRID, Georeference
from ricecount.images.mosaic import Mosaic
from ricecount.tables.headings import columns_named, tidy

ORDER = "order"  # in place of a field: the plots are numbered from 1 as the file lists them
ROW_NUMBERS = (ORDER, "fid", "ogcfid", "oid", "objectid", "index", "cat")  # fields that GIS tools fill by themselves
SMALLEST_PLOT = 100  # square pixels
LEAST_OVERLAP = 0.01  # of the smaller plot; less is the slip of a hand that drew them side by side


@dataclass(frozen=True)
class Outlines:
    path: Path
    shapes: Array
    crs: pyproj.CRS | None  # None: that of the mosaic
    fields: dict[str, list[str]]
    given: str | None  # the field of ids that the user named
    notes: list[str]

    @cached_property
    def filled(self) -> list[str]:
        """The fields that tell plots apart. QGIS adds an empty `id`, and ArcGIS an `Id` that is 0 throughout."""
        varied = (
            name for name, cells in self.fields.items() if any(cells) and (len(set(cells)) > 1 or len(cells) == 1)
        )
        return [name for name in varied if not self.is_row_number(name)]

    @cached_property
    def id_fields(self) -> list[str]:
        """Those that may hold the ids, the most usual first. None, if several fields are there and no name tells."""
        if self.given:
            return [self.given]
        numbers = list(filter(self.is_row_number, self.fields))
        return id_columns(self.filled) or ([] if self.filled[1:] else self.filled or numbers[:1] or [ORDER])

    def is_row_number(self, name: str) -> bool:
        return tidy(name) in ROW_NUMBERS

    def values(self, name: str) -> list[str]:
        return self.fields.get(name) or [str(number) for number in range(1, len(self.shapes) + 1)]

    def attributes(self, without: str) -> list[dict[str, str]]:
        others = {name: cells for name, cells in self.fields.items() if name != without}
        return [{name: cells[number] for name, cells in others.items()} for number in range(len(self.shapes))]

    def advice(self, name: str) -> str:
        """For a message about the ids of this field."""
        others = [other for other in dict.fromkeys([*id_columns(self.fields), *self.fields]) if other != name]
        if name not in self.fields:
            rest = f"; --plot-column chooses a field: {some(others, 12)}" if others else ""
            return f"The plots of {self.path} are numbered from 1, in the file's order{rest}."
        rest = f"{some(others, 12)}, or " if others else ""
        return (
            f"The ids of {self.path} were taken from `{name}`; "
            f"--plot-column chooses another: {rest}`{ORDER}` to number the plots from 1."
        )

    def lend_crs(self, mosaic: Mosaic, gsd_mm: float | None) -> Mosaic:
        """A mosaic with coordinates but no CRS is taken to have that of the plots."""
        if mosaic.georeference:
            return mosaic
        if mosaic.transform.is_identity:
            raise FieldError(f"{mosaic.source!s} has no coordinates, so plots cannot be placed on it")
        if not gsd_mm:
            raise FieldError(
                f"{mosaic.source!s} has no CRS, so its areas are not known: "
                f"put {Path(str(mosaic.source)).stem}.prj beside it, or give --gsd-mm if it has the plots' coordinates"
            )
        crs = self.crs if self.crs and not self.crs.is_geographic else LOCAL_GRID
        return replace(mosaic, georeference=Georeference(crs, mosaic.transform, (gsd_mm / 1000) ** 2))

    def in_pixels(self, mosaic: Mosaic) -> Array | None:
        """None if no plot lies on the mosaic."""
        assert mosaic.georeference
        try:
            shapes: Array = mosaic.georeference.to_pixels(self.shapes, self.crs)
        except pyproj.exceptions.ProjError:
            raise FieldError(f"the CRS of {self.path} cannot be converted to {mosaic.georeference.crs.name}") from None
        if not np.isfinite(shapely.get_coordinates(shapes)).all():
            return None
        picture = shapely.box(0, 0, mosaic.width, mosaic.height)
        return shapes if (shapely.intersects(shapes, picture) & (shapely.area(shapes) >= SMALLEST_PLOT)).any() else None

    def on_paper(self) -> Array:
        """The shapes for a map with north at the top, whose y points down."""
        west, south, _, north = shapely.total_bounds(self.shapes)
        squeeze = np.cos(np.radians((south + north) / 2)) if self.crs and self.crs.is_geographic else 1
        return np.asarray(shapely.transform(self.shapes, lambda points: (points - (west, north)) * (squeeze, -1)))

    def check_placed(self, mosaics: Sequence[Mosaic]) -> None:
        """Some tiles of a field may have no plot, but not all."""
        if mosaics and all(self.in_pixels(mosaic) is None for mosaic in mosaics):
            mosaic, place = mosaics[0], mosaics[0].georeference
            assert place
            raise FieldError(
                f"no plot lies on the mosaic. {self.path} spans {_extent(self.shapes)} "
                f"({self.crs.name if self.crs else 'it names no CRS'}), and {mosaic.source!s} spans "
                f"{_extent(place.to_map(shapely.box(0, 0, mosaic.width, mosaic.height)))} ({place.crs.name})"
            )


def read_outlines(path: Path, id_column: str | None, layer_name: str | None) -> Outlines:
    layer = read_layer(path, layer_name)
    given = (columns_named(id_column, list(layer.fields)) or columns_named(id_column, [ORDER])) if id_column else []
    if id_column and len(given) != 1:
        raise FieldError(f"{path}: --plot-column {id_column} is not one of its fields: {', '.join(layer.fields)}")
    crs = layer.crs
    # A GeoJSON that names no CRS is read as degrees, but many hold the mosaic's own coordinates.
    if crs and crs.is_geographic and np.abs(shapely.total_bounds(layer.shapes)).max() > 360:
        crs = None
    outlines = Outlines(path, layer.shapes, crs, layer.fields, given[0] if given else None, layer.notes)

    names, faults = outlines.values(next(iter(outlines.id_fields), ORDER)), []
    is_polygon = (shapely.get_dimensions(layer.shapes) == 2) & ~shapely.is_empty(layer.shapes)
    for number in np.flatnonzero(~(is_polygon & shapely.is_valid(layer.shapes))):
        plot = f"plot {names[number]}" if names[number] else f"feature {number + 1}"
        reason = shapely.is_valid_reason(layer.shapes[number])
        faults.append(
            f"the outline of {plot} is faulty: {reason}" if is_polygon[number] else f"{plot} is not a polygon"
        )
    if faults:
        raise FieldError(f"{path}: {listing(faults)}")
    return replace(outlines, notes=outlines.notes + _overlaps(layer.shapes, names))


def _overlaps(shapes: Array, names: list[str]) -> list[str]:
    """Each plot's count is right for its outline, which may be a subplot's, but their sum is not the field's."""
    pairs = shapely.STRtree(shapes).query(shapes, "intersects")
    first, second = pairs = pairs[:, pairs[0] < pairs[1]]
    shared = shapely.area(shapely.intersection(shapes[first], shapes[second]))
    overlapping = pairs.T[shared > LEAST_OVERLAP * shapely.area(shapes)[pairs].min(axis=0)]
    named = [f"{names[a]} with {names[b]}" for a, b in sorted(overlapping.tolist())]
    return [f"plots overlap, and the panicles that they share are in both: {some(named, 12)}"] if named else []


def _extent(shapes: Any) -> str:
    west, south, east, north = shapely.total_bounds(shapes)
    return f"x {west:.9g} to {east:.9g}, y {south:.9g} to {north:.9g}"
