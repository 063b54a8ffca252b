"""Plots in rows and columns between four corners, for each block of a trial."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyproj
import shapely
from pydantic import Field, PositiveInt, ValidationInfo, field_validator

from ricecount.detections import Array
from ricecount.errors import FieldError, SettingError
from ricecount.fields.book import read_book
from ricecount.fields.design import Design
from ricecount.fields.numbering import Block, GridPlot, from_book, numbered
from ricecount.fields.outlines import Outlines
from ricecount.images.georeference import WGS84, reproject
from ricecount.settings import Settings

DRIVERS = {".geojson": "GeoJSON", ".json": "GeoJSON", ".gpkg": "GPKG", ".shp": "ESRI Shapefile"}
MOST_MISFIT = 0.25  # of a plot's side: how far the corners may be from what the sizes and alleys add up to
SIDES = ("along a row", "from the first row to the last")


class Layout(Settings):
    corners: list[str] = Field(min_length=1)  # of each block
    crs: str = WGS84
    rows: list[PositiveInt] = Field([])  # one for all blocks, or one for each
    columns: list[PositiveInt] = Field([])
    plot_size: tuple[float, float] | None = None  # metres along a row, and across it
    alleys: tuple[float, float] | None = None  # metres between the plots of a row, and between rows
    buffer_m: float = Field(0, ge=0)
    serpentine: bool | None = None
    first: int | None = None
    book: Path | None = None
    book_column: str | None = None
    block_column: str | None = None

    @field_validator("plot_size", "alleys", mode="before")
    @classmethod
    def _read_metres(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, str):
            return given
        found = [re.fullmatch(r"\s*(\d*\.?\d+)\s*m?\s*", part) for part in re.split(r"[x×*]", given.lower())]
        if len(found) > 2 or not all(found):
            option = str(info.field_name).replace("_", "-")
            raise SettingError(f"give --{option} in metres, along a row and across it, as in 1.2x5; not {given!r}")
        return ([float(each[1]) for each in found if each] * 2)[:2]

    def model_post_init(self, context: object) -> None:
        if (self.book_column or self.block_column) and not self.book:
            raise SettingError("--book-column and --block-column need --book")
        if self.book and (self.serpentine is not None or self.first is not None):
            raise SettingError("with --book, the ids are the book's: leave out --serpentine and --first")


@dataclass(frozen=True)
class Grid:
    plots: list[GridPlot]
    shapes: Array  # in true metres
    flat: pyproj.CRS  # that of those
    crs: pyproj.CRS  # that of the corners

    @property
    def mean_area_m2(self) -> float:
        return float(shapely.area(self.shapes).mean())

    def outlines(self, path: Path) -> Outlines:
        return Outlines(path, self._in(self.crs), self.crs, {}, None, [])

    def write(self, path: Path) -> None:
        check_is_free(path)
        driver, names = DRIVERS[path.suffix.lower()], list(self.plots[0].fields)
        # GeoJSON can name only a code.
        target = pyproj.CRS(WGS84) if driver == "GeoJSON" and not self.crs.to_epsg() else self.crs
        cells = ([plot.fields[name] for plot in self.plots] for name in names)
        fields = [np.array(column, object if isinstance(column[0], str) else int) for column in cells]
        path.parent.mkdir(parents=True, exist_ok=True)
        shapes = shapely.to_wkb(self._in(target))
        pyogrio.raw.write(path, shapes, fields, names, driver=driver, geometry_type="Polygon", crs=target.to_wkt())

    def _in(self, crs: pyproj.CRS) -> Array:
        return np.asarray(shapely.transform(self.shapes, lambda points: reproject(points, self.flat, crs)))


def check_is_free(path: Path) -> None:
    if path.suffix.lower() not in DRIVERS:
        raise FieldError(f"{path}: the name must end in {', '.join(DRIVERS)}")
    if path.exists():
        raise FieldError(f"{path} exists: move it away, or choose another --out")


def lay_grid(layout: Layout) -> Grid:
    """A block's first row runs from its first corner to its second."""
    sizes = len(layout.corners), layout.rows, layout.columns
    if layout.book:
        blocks = from_book(read_book(layout.book, layout.book_column), Design(block_column=layout.block_column), *sizes)
    else:
        blocks = numbered(*sizes, layout.serpentine, 1 if layout.first is None else layout.first)
    crs, degrees = _in_degrees(layout.corners, layout.crs)
    flat = pyproj.CRS(proj="aeqd", lon_0=degrees[0, 0], lat_0=degrees[0, 1], datum="WGS84")
    metres = reproject(degrees, WGS84, flat).reshape(-1, 4, 2)
    cells = np.concatenate([_cells(corners, block, layout) for corners, block in zip(metres, blocks, strict=True)])
    shapes = shapely.buffer(cells, -layout.buffer_m, join_style="mitre")
    if shapely.is_empty(shapes).any():
        raise FieldError(f"a buffer of {layout.buffer_m:g} m leaves nothing of plots of {cells[0].area:.3g} m²")
    return Grid([plot for block in blocks for plot in block.plots], shapes, flat, crs)


def _in_degrees(corners: Sequence[str], crs_name: str) -> tuple[pyproj.CRS, Array]:
    try:
        crs = pyproj.CRS(crs_name)
        points = np.vstack([np.array(re.split(r"[\s,;]+", each.strip()), float).reshape(4, 2) for each in corners])
        degrees = reproject(points, crs, WGS84)
    except pyproj.exceptions.ProjError:
        raise FieldError(f"{crs_name!r} is not a CRS on the Earth: give a code such as EPSG:32650") from None
    except ValueError:
        raise FieldError('give four corners, as in "x,y x,y x,y x,y"') from None
    if not (np.abs(degrees) <= (360, 90)).all():
        raise FieldError(f"the corners are not in {crs.name}: give longitude before latitude, or name their --crs")
    return crs, degrees


def _cells(corners: Array, block: Block, layout: Layout) -> Array:
    a, b, c, d = corners
    field = shapely.Polygon(corners)
    if not field.is_valid or field.area < 0.999 * field.convex_hull.area:
        raise FieldError("the corners must go round the field in order, starting at plot 1 and along its row")
    lengths = np.linalg.norm([[b - a, c - d], [d - a, c - b]], axis=2).mean(axis=1)
    rows, columns = np.array([plot.place for plot in block.plots]).T
    across = _shares(columns, block.columns, float(lengths[0]), layout, 0)[:, [0, 1, 1, 0], None]
    down = _shares(rows, block.rows, float(lengths[1]), layout, 1)[:, [0, 0, 1, 1], None]
    return np.asarray(shapely.polygons((a + (b - a) * across) * (1 - down) + (d + (c - d) * across) * down))


def _shares(places: Array, plots: int, length: float, layout: Layout, axis: int) -> Array:
    """Where each plot starts and ends, as shares of a side of its block. The outer plots reach the corners."""
    alley = layout.alleys[axis] if layout.alleys else 0
    size = layout.plot_size[axis] if layout.plot_size else (length - (plots - 1) * alley) / plots
    misfit = plots * size + (plots - 1) * alley - length
    if size <= 0:
        raise FieldError(f"alleys of {alley:g} m leave no room for {plots} plots in {length:.2f} m {SIDES[axis]}")
    if (abs(misfit) if layout.alleys else misfit) > MOST_MISFIT * size:
        raise FieldError(
            f"{plots} plots of {size:g} m{f' and their alleys of {alley:g} m' * bool(layout.alleys)} take "
            f"{length + misfit:.2f} m {SIDES[axis]}, and the corners are {length:.2f} m apart. "
            "Sizes are given along a row first, and the corners are those of the outer plots"
        )
    size = min(size, length / plots)
    starts = places * (length - size) / (plots - 1) if plots > 1 else places + (length - size) / 2
    return np.asarray(np.column_stack([starts, starts + size]) / length)
