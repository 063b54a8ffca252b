"""Counts for each plot of an orthomosaic."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ricecount.counting.result import Count, rounded
from ricecount.detections import Array
from ricecount.errors import FieldError, listing
from ricecount.fields.book import Book, Entry
from ricecount.fields.coverage import members, seen_areas
from ricecount.fields.ids import Ids
from ricecount.fields.outlines import Outlines
from ricecount.fields.rows import Row, extended, flag_cell, naming, with_entry
from ricecount.images.mosaic import Mosaic

LEAST_COVERED = 0.005  # less is an outline that grazes the picture


@dataclass(frozen=True)
class PlotCounts:
    rows: list[Row]
    shapes: Array  # in the mosaic's pixels
    panicles: list[Array]  # for each plot, indices into the count's boxes


class MosaicPlots:
    """Joins outlines and book before any counting, so that a mistake in either shows at once."""

    def __init__(self, outlines: Outlines, book: Book | None) -> None:
        self.outlines, self.book = outlines, book
        self.entries: dict[str, Entry] = {}
        self.notes: list[str] = []
        if not book:
            return
        ids, strays, faults = Ids(outlines.ids), [], []
        for entry in book.entries:
            if (plot := ids.find(entry.plot)) is None:
                strays.append(entry.plot)
            elif (first := self.entries.setdefault(plot, entry)).cells != entry.cells:
                faults.append(f"{entry.place}: plot {plot} is also in {first.place}")
        if not self.entries:
            some = ", ".join(strays[:5]), ", ".join(outlines.ids[:5])
            faults.append(f"no id in {book.path} ({some[0]}) is in {outlines.path} ({some[1]})")
        if faults:
            raise FieldError(listing(faults))
        unlisted = [plot for plot in outlines.ids if plot not in self.entries]
        self.notes = book.notes + naming("plots that are not in the field book", unlisted)
        self.notes += naming("field book ids that are not among the plots", strays)

    def count(self, mosaic: Mosaic, result: Count) -> PlotCounts:
        assert mosaic.georeference
        shapes, rows = self.outlines.in_pixels(mosaic), []
        seen, whole = (
            areas * mosaic.georeference.pixel_m2 for areas in (seen_areas(shapes, result), shapely.area(shapes))
        )
        owners, found = members(shapes, result)
        panicles = np.split(found, np.searchsorted(owners, np.arange(1, len(shapes))))
        for number, plot in enumerate(self.outlines.ids):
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
            rows.append(extended(row, self.outlines.attributes[number], "outline_"))
        return PlotCounts(rows, shapes, panicles)
