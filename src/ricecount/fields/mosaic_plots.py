"""Counts for each plot of an orthomosaic."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ricecount.counting.result import Count, rounded
from ricecount.detections import Array
from ricecount.fields.book import Book
from ricecount.fields.coverage import members, seen_areas
from ricecount.fields.join import join, name_plots
from ricecount.fields.outlines import Outlines
from ricecount.fields.rows import Row, extended, flag_cell, with_entry
from ricecount.images.mosaic import Mosaic

LEAST_COVERED = 0.005  # less is an outline that grazes the picture


@dataclass(frozen=True)
class PlotCounts:
    rows: list[Row]
    shapes: Array  # in the mosaic's pixels
    panicles: list[Array]  # for each plot, indices into the count's boxes


class MosaicPlots:
    """Joins outlines and book before any counting, so that a mistake in either shows at once."""

    def __init__(self, outlines: Outlines, book: Book | None, check_layout: bool = True) -> None:
        joined = join(outlines, book, check_layout) if book else name_plots(outlines)
        self.outlines, self.book, self.entries = outlines, book, joined.entries
        self.ids, self.attributes = outlines.values(joined.id_field), outlines.attributes(without=joined.id_field)
        self.notes = outlines.notes + joined.notes

    def count(self, mosaic: Mosaic, result: Count) -> PlotCounts:
        assert mosaic.georeference
        shapes, rows = self.outlines.in_pixels(mosaic), []
        seen, whole = (
            areas * mosaic.georeference.pixel_m2 for areas in (seen_areas(shapes, result), shapely.area(shapes))
        )
        owners, found = members(shapes, result)
        panicles = np.split(found, np.searchsorted(owners, np.arange(1, len(shapes))))
        for number, plot in enumerate(self.ids):
            covered, count = float(seen[number] / whole[number]), len(panicles[number])
            row: Row = {"plot": plot, "count": None, "area_m2": None, "per_m2": None, "covered": 0.0}
            if covered >= LEAST_COVERED:
                area = float(seen[number])
                row |= {
                    "count": count,
                    "area_m2": rounded(area),
                    "per_m2": rounded(count / area),
                    "covered": round(covered, 3),
                }
            row |= {"plot_area_m2": rounded(whole[number]), "file": result.file, "model": result.model}
            row["flags"] = flag_cell(None if row["count"] is None else result.flags)
            row = with_entry(row, self.entries.get(plot), bool(self.book and self.book.gives_yield))
            rows.append(extended(row, self.attributes[number], "outline_"))
        return PlotCounts(rows, shapes, panicles)
