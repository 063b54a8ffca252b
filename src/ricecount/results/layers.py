"""The layers of a GeoPackage."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely

from ricecount.detections import Array
from ricecount.fields.rows import Row, columns_of
from ricecount.images.georeference import Georeference, apply


@dataclass(frozen=True)
class GeoPackage:
    path: Path
    place: Georeference  # of the shapes that it is given
    model: str

    def add_plots(self, shapes: Array, rows: list[Row]) -> None:
        names = {name.casefold(): name for name in columns_of(rows)}.values()
        fields = {name: _column([row.get(name) for row in rows]) for name in names}
        self._add("plots", "MultiPolygon", self.place.to_map(shapes), fields)

    def add_panicles(self, centres: Array, columns: Sequence[Array], append: bool = False) -> None:
        """`columns` are each one's plot, score, length in millimetres, whether it is at an edge, and flags."""
        plots, scores, lengths, at_edge, flags = columns
        fields = {"plot": plots, "score": scores.astype(float).round(4), "box_mm": lengths.astype(float).round(1)}
        fields |= {"at_edge": at_edge, "flags": flags}
        self._add(
            "panicles", "Point", shapely.points(apply(self.place.transform, centres.astype(float))), fields, append
        )

    def _add(self, name: str, kind: str, shapes: Array, fields: dict[str, Any], append: bool = False) -> None:
        columns = [np.ma.asarray(column) for column in fields.values()]
        pyogrio.raw.write(
            self.path,
            shapely.to_wkb(shapes),
            [column.data for column in columns],
            list(fields),
            [np.ma.getmaskarray(column) for column in columns],
            layer=name,
            driver="GPKG",
            geometry_type=kind,
            promote_to_multi=kind == "MultiPolygon",
            crs=self.place.crs.to_wkt(),
            append=append,
            layer_metadata={"model": self.model},
            layer_options={"FID": "ricecount_fid", "GEOMETRY_NAME": "ricecount_geometry"},  # users' columns may be fid
            dataset_options={"VERSION": "1.3"},  # older QGIS warns of 1.4
        )


def _column(values: list[Any]) -> Array:
    if any(isinstance(value, str) for value in values):
        return np.array(values, object)
    return np.ma.array([0 if value is None else value for value in values], mask=[value is None for value in values])
