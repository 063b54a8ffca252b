"""What a GIS opens: a GeoPackage of plots and panicles, and a GeoTIFF of their density."""

import math
from pathlib import Path

import numpy as np
import rasterio
import shapely
from affine import Affine

from ricecount.counting.density import density, is_at_edge, seen_areas
from ricecount.counting.result import Count
from ricecount.detections import Array
from ricecount.fields.lengths import lengths_mm
from ricecount.fields.mosaic_plots import PlotCounts
from ricecount.fields.rows import flag_cell
from ricecount.images.georeference import Georeference
from ricecount.results.layers import GeoPackage

CELL_M = 0.5  # about a hundred panicles, so that a cell's density is not mostly chance
LEAST_SEEN = 0.25  # of a cell


def density_grid(result: Count, place: Georeference) -> tuple[Array, int]:
    """Panicles a square metre, NaN where the mosaic shows too little; and a cell's side in pixels."""
    side = max(round(CELL_M / math.sqrt(place.pixel_m2)), 32)
    down, across = (np.arange(0, length + side, side) for length in (result.height, result.width))
    centres = result.detections.centres[:, ::-1]
    counts, at_edge = (np.histogramdd(some, (down, across))[0] for some in (centres, centres[is_at_edge(result)]))
    top, left = (corner.ravel() for corner in np.meshgrid(down[:-1], across[:-1], indexing="ij"))
    seen = seen_areas(shapely.box(left, top, left + side, top + side), result).reshape(counts.shape)
    enough = seen >= LEAST_SEEN * min(side**2, seen.max()) + 1e-9
    return density(counts, at_edge, np.where(enough, seen * place.pixel_m2, np.nan)), side


def write_density(path: Path, grid: Array, side: int, place: Georeference, result: Count) -> None:
    layout = {"height": len(grid), "width": grid.shape[1], "count": 1, "dtype": "float32", "nodata": np.nan}
    transform = place.transform @ Affine.scale(side)
    with rasterio.open(path, "w", "GTiff", crs=place.crs.to_wkt(), transform=transform, **layout) as file:
        file.write(grid.astype(np.float32), 1)
        file.set_band_description(1, "panicles per square metre")
        file.update_tags(model=result.model, flags=flag_cell(result.flags))


def write_geopackage(path: Path, result: Count, plots: PlotCounts | None, place: Georeference) -> None:
    layers, owners = GeoPackage(path, place, result.model), np.full(result.count, None, object)
    if plots:
        layers.add_plots(plots.shapes, plots.rows)
        for row, panicles in zip(plots.rows, plots.panicles, strict=True):
            owners[panicles] = row["plot"]
    lengths, flags = lengths_mm(result, place.pixel_m2), np.full(result.count, flag_cell(result.flags), object)
    layers.add_panicles(result.detections.centres, (owners, result.scores, lengths, is_at_edge(result), flags))
