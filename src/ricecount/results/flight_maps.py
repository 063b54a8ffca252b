"""A flight's maps, as a mosaic has them: the panicles of each plot's best view, put on the ground."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import batched, product
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine

from ricecount.counting.density import density, is_at_edge, members
from ricecount.counting.result import Count
from ricecount.detections import Array, Detections
from ricecount.fields.rows import Row
from ricecount.flights.counts import FlightCounts
from ricecount.images.georeference import Georeference
from ricecount.results.layers import GeoPackage
from ricecount.results.maps import CELL_M, LEAST_SEEN, write_density

PIECES_A_WRITE = 200  # so that memory does not grow with the trial


@dataclass(frozen=True)
class _Piece:
    """Of a plot's best view. Its shape and centres are in cells of the density map."""

    shape: Any
    centres: Array
    at_edge: Array
    columns: tuple[Array, ...]  # as a GeoPackage takes them


def write_flight_maps(
    geopackage: Path, density_map: Path, flight: FlightCounts, rows: list[Row], load: Callable[[int], Count]
) -> None:
    """`load` gives a photo's count."""
    canopy, model = flight.canopy, rows[0]["model"]
    is_counted = np.array([bool(pieces) for pieces in flight.best])
    on_map = shapely.transform(canopy.shapes, canopy.on_map)
    west, south, east, north = shapely.total_bounds(on_map[is_counted] if is_counted.any() else on_map[0]).tolist()
    side = CELL_M * (abs(np.linalg.det(canopy.to_map[:2])) / canopy.ground_m2) ** 0.5
    place = Georeference(canopy.crs, Affine(side, 0, west, 0, -side, north), CELL_M**2)

    def in_cells(points: Array) -> Array:
        return np.asarray((canopy.on_map(points) - (west, north)) / (side, -side))

    layers = GeoPackage(geopackage, place, model)
    layers.add_plots(shapely.transform(canopy.shapes, in_cells), rows)
    size = np.ceil(np.array([east - west, north - south]) / side).astype(int)
    counts, at_edge, seen = np.zeros((3, *size))
    for number, pieces in enumerate(batched(_pieces(flight, rows, load, in_cells), PIECES_A_WRITE, strict=False)):
        for piece in pieces:
            cells = tuple(piece.centres.astype(int).clip(0, size - 1).T)
            np.add.at(counts, cells, 1)
            np.add.at(at_edge, cells, piece.at_edge)
            _add_area(seen, piece.shape)
        columns = [np.concatenate(column) for column in zip(*(piece.columns for piece in pieces), strict=True)]
        layers.add_panicles(np.concatenate([piece.centres for piece in pieces]), columns, append=number > 0)

    enough = seen >= LEAST_SEEN * min(1, seen.max()) + 1e-9
    grid = density(counts, at_edge, np.where(enough, seen * place.pixel_m2, np.nan)).T
    flags = [flag for row in rows for flag in row["flags"].split()]
    write_density(density_map, grid, 1, place, Count(None, 0, 0, Detections.certain([]), 1, model, flags=flags))


def _pieces(
    flight: FlightCounts, rows: list[Row], load: Callable[[int], Count], in_cells: Callable[[Array], Array]
) -> Iterator[_Piece]:
    for photo, outlines in flight.by_photo.items():
        result = load(photo)
        shapes, at_edge = shapely.from_wkb(list(outlines.values())), is_at_edge(result)
        owners, panicles = members(shapes, result.detections)
        gaps = shapely.union_all(shapely.from_wkb(result.gaps or []))
        for number, (plot, shape) in enumerate(zip(outlines, shapes, strict=True)):
            own, to_ground = panicles[owners == number], partial(flight.on_the_ground, photo, plot)
            found, seen = result.detections[own], shape.difference(gaps)
            ground = shapely.transform(seen, to_ground)
            gsd_mm = 1000 * (flight.canopy.area_m2(ground) / seen.area) ** 0.5 if len(own) else 0
            plots, flags = (np.full(len(own), rows[plot][name], object) for name in ("plot", "flags"))
            yield _Piece(
                shapely.make_valid(shapely.transform(ground, in_cells)),
                in_cells(to_ground(found.centres.astype(float))),
                at_edge[own],
                (plots, found.scores, found.sizes.max(axis=1) * gsd_mm, at_edge[own], flags),
            )


def _add_area(seen: Array, shape: Any) -> None:
    if shape.is_empty:
        return
    left, top, right, bottom = np.clip(shape.bounds, 0, np.tile(seen.shape, 2) - 1).astype(int)
    x, y = np.array(list(product(range(left, right + 1), range(top, bottom + 1)))).T
    seen[x, y] += shapely.area(shapely.intersection(shapely.box(x, y, x + 1, y + 1), shape))
