"""Counts for each plot from its photos: their mean and spread, never their sum, as photos overlap."""

import statistics
from collections.abc import Sequence
from pathlib import Path

from ricecount.counting.result import Tally, rounded
from ricecount.fields.book import Book
from ricecount.fields.photo_join import join_photos
from ricecount.fields.rows import Row, flag_cell, with_entry


def mean_density(results: Sequence[Tally]) -> float | None:
    """Weighted by area, over the pictures that have one."""
    known = [(result.per_m2, result.area_m2) for result in results if result.area_m2 and result.per_m2 is not None]
    return rounded(statistics.fmean(*zip(*known, strict=True))) if known else None


class PhotoPlots:
    """Joins photos and book before any counting, so that a mistake in either shows at once."""

    def __init__(self, photos: Sequence[Path], book: Book) -> None:
        joined = join_photos(photos, book)
        self.book, self.entries, self.photos, self.notes = book, joined.entries, joined.photos, joined.notes

    def rows(self, results: Sequence[Tally], model: str) -> list[Row]:
        counted, rows = {result.file: result for result in results}, []
        for plot, entry in self.entries.items():
            own = [counted[photo] for photo in self.photos[plot] if photo in counted]
            counts, areas = [result.count for result in own], [result.area_m2 for result in own if result.area_m2]
            row = {
                "plot": plot,
                "count": _mean(counts),
                "area_m2": _mean(areas),
                "per_m2": mean_density(own),
                "photos": len(own),
                "count_sd": _spread(counts),
                "per_m2_sd": _spread([result.per_m2 for result in own if result.per_m2 is not None]),
                "model": model,
                "at_edge": _mean([result.at_edge for result in own if result.at_edge is not None]),
                "flags": flag_cell(flag for result in own for flag in result.flags or ()),
            }
            rows.append(with_entry(row, entry, self.book.gives_yield))
        return rows


def _mean(values: Sequence[float]) -> float | None:
    return rounded(statistics.fmean(values)) if values else None


def _spread(values: Sequence[float]) -> float | None:
    return rounded(statistics.stdev(values)) if len(values) > 1 else None
