"""Counts for each plot of an orthomosaic, or of the tiles that it was exported as."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ricecount.counting.density import density, is_at_edge, members, seen_areas
from ricecount.counting.merge import EDGE
from ricecount.counting.result import Count, rounded
from ricecount.detections import Array
from ricecount.fields.book import Book
from ricecount.fields.join import join, name_plots
from ricecount.fields.lengths import lengths_mm, median_length
from ricecount.fields.outlines import Outlines
from ricecount.fields.rows import Row, extended, flag_cell, with_entry
from ricecount.fields.tiles import MosaicTile, flights_of
from ricecount.images.mosaic import Mosaic

LEAST_COVERED = 0.005  # less is an outline that grazes the picture


@dataclass(frozen=True)
class PlotCounts:
    """The plots of one mosaic."""

    rows: list[Row]
    shapes: Array  # in the mosaic's pixels
    panicles: list[Array]  # for each plot, indices into the count's boxes


@dataclass(frozen=True)
class _Share:
    """What one tile adds to each plot."""

    result: Count
    shapes: Array
    panicles: list[Array]
    whole_lengths: list[Array]  # in millimetres, of the panicles that no edge cuts
    at_edge: Array
    at_seam: Array  # those of `at_edge` that go on in another tile
    seen_m2: Array
    whole_m2: Array


class MosaicPlots:
    """Joins outlines and book before any counting, so that a mistake in either shows at once."""

    def __init__(self, outlines: Outlines, book: Book | None, check_layout: bool = True) -> None:
        joined = join(outlines, book, check_layout) if book else name_plots(outlines)
        self.outlines, self.book, self.entries = outlines, book, joined.entries
        self.ids, self.attributes = outlines.values(joined.id_field), outlines.attributes(without=joined.id_field)
        self.notes = outlines.notes + joined.notes

    def count(
        self, counted: Sequence[tuple[Mosaic, Count]], dates: Mapping[str | None, str | None] | None = None
    ) -> tuple[list[Row], dict[str | None, PlotCounts]]:
        """A row for each plot and flight; and the plots of each mosaic that has any. Both mappings are by file."""
        tiles = (MosaicTile(mosaic, result, (dates or {}).get(result.file)) for mosaic, result in counted)
        placed = {tile: self.outlines.in_pixels(tile.mosaic) for tile in tiles}
        all_rows, shown = [], {}
        for flight in flights_of([tile for tile, shapes in placed.items() if shapes is not None]):
            shares = [_share_of(tile, np.asarray(placed[tile]), flight) for tile in flight]
            shows = np.array([share.seen_m2 / share.whole_m2 >= LEAST_COVERED for share in shares])
            rows = [self._row(number, shares, shows[:, number], flight[0].date) for number in range(len(self.ids))]
            shows[0] |= ~shows.any(axis=0)  # so that a plot that is not covered is on some map
            for share, own in zip(shares, map(np.flatnonzero, shows), strict=True):
                if len(own):
                    plots = PlotCounts([rows[n] for n in own], share.shapes[own], [share.panicles[n] for n in own])
                    shown[share.result.file] = plots
            all_rows += rows
        return all_rows, shown

    def _row(self, number: int, shares: Sequence[_Share], shows: Array, day: str | None) -> Row:
        plot, whole = self.ids[number], shares[0].whole_m2[number]
        parts = [share for share, is_shown in zip(shares, shows, strict=True) if is_shown]
        row: Row = {"plot": plot, "count": None, "area_m2": None, "per_m2": None, "covered": 0.0}
        at_edge = length = None
        if parts:
            # A panicle on a seam was found on both sides of it, and is whole again.
            pairs = sum(int(share.at_seam[number]) for share in parts) // 2
            count = sum(len(share.panicles[number]) for share in parts) - pairs
            at_edge = sum(int(share.at_edge[number]) for share in parts) - 2 * pairs
            area = float(sum(share.seen_m2[number] for share in parts))
            row |= {"count": count, "area_m2": rounded(area), "per_m2": rounded(density(count, at_edge, area))}
            row["covered"] = round(float(area / whole), 3)
            length = median_length(np.concatenate([share.whole_lengths[number] for share in parts]))
        files = " + ".join(str(share.result.file) for share in parts or shares[:1])
        row |= {"plot_area_m2": rounded(whole), "file": files, "model": shares[0].result.model, "at_edge": at_edge}
        row |= {"date": day, "panicle_mm": length}
        row["flags"] = flag_cell(flag for share in parts for flag in share.result.flags or ())
        row = with_entry(row, self.entries.get(plot), bool(self.book and self.book.gives_yield))
        return extended(row, self.attributes[number], "outline_")


def _share_of(tile: MosaicTile, shapes: Array, flight: list[MosaicTile]) -> _Share:
    """Ground that two tiles show belongs to the first."""
    result, position = tile.result, flight.index(tile)
    own = shapely.difference(shapes, tile.ground_of(flight[:position])) if position else shapes
    owners, found = members(own, result.detections)
    at_edge = is_at_edge(result)
    at_seam = at_edge.copy()
    others = tile.ground_of([other for other in flight if other is not tile])
    at_seam[at_edge] = shapely.dwithin(shapely.box(*result.boxes[at_edge].T), others, EDGE / result.scale)
    panicles = np.split(found, np.searchsorted(owners, np.arange(1, len(shapes))))
    lengths = lengths_mm(result, tile.place.pixel_m2)
    return _Share(
        result,
        shapes,
        panicles,
        [lengths[each[~at_edge[each]]] for each in panicles],
        np.bincount(owners, at_edge[found], len(shapes)),
        np.bincount(owners, at_seam[found], len(shapes)),
        seen_areas(own, result) * tile.place.pixel_m2,
        shapely.area(shapes) * tile.place.pixel_m2,
    )
