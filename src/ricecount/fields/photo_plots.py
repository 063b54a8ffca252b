"""Counts for each plot from its photos: their mean and spread, never their sum, as photos overlap."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from ricecount.counting.result import Tally, rounded
from ricecount.errors import some
from ricecount.fields.book import Book
from ricecount.fields.dating import DatedTally, in_time
from ricecount.fields.photo_join import join_photos
from ricecount.fields.rows import Row, flag_cell, with_entry


def mean_density(results: Sequence[Tally]) -> float | None:
    """Weighted by area, over the pictures that have one."""
    known = [(result.per_m2, result.area_m2) for result in results if result.area_m2 and result.per_m2 is not None]
    return rounded(statistics.fmean(*zip(*known, strict=True))) if known else None


class PhotoPlots:
    """Joins photos and book before any counting, so that a mistake in either shows at once."""

    def __init__(self, dates: Mapping[Path, str | None], book: Book) -> None:
        """`dates` are of every photo."""
        joined, by_file = join_photos(list(dates), book), {str(photo): day for photo, day in dates.items()}
        self.book, self.entries = book, joined.entries
        days = {by_file[file] for files in joined.photos.values() for file in files}
        groups = defaultdict[tuple[str, str | None], list[str]](list)
        for plot, files in joined.photos.items():
            if not files:
                groups[plot, next(iter(days)) if len(days) == 1 else None] = []
            for file in files:
                groups[plot, by_file[file]].append(file)
        # The files of each row, by its plot and date.
        self.photos = dict(sorted(groups.items(), key=lambda group: in_time(group[0][1])))
        self.notes = joined.notes + self._pooled()

    def rows(self, results: Sequence[DatedTally], model: str) -> list[Row]:
        counted, rows = {result.file: result for result in results}, []
        for (plot, day), files in self.photos.items():
            own = [counted[file] for file in files if file in counted]
            counts, areas = [result.count for result in own], [result.area_m2 for result in own if result.area_m2]
            lengths = [result.panicle_mm for result in own if result.panicle_mm]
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
                "date": day,
                "panicle_mm": rounded(statistics.median(lengths)) if lengths else None,
                "flags": flag_cell(flag for result in own for flag in result.flags or ()),
            }
            rows.append(with_entry(row, self.entries[plot], self.book.gives_yield))
        return rows

    def _pooled(self) -> list[str]:
        """Folders such as `week1` may be flights, and then a plot's mean is of no day."""
        undated = (files for (_, day), files in self.photos.items() if not day)
        if files := next((each for each in undated if len({Path(file).parent for file in each}) > 1), None):
            advice = "If they are of several flights, name them or their folders by date"
            return [f"photos without a date are averaged across folders: {some(files, 3)}. {advice}"]
        return []


def _mean(values: Sequence[float]) -> float | None:
    return rounded(statistics.fmean(values)) if values else None


def _spread(values: Sequence[float]) -> float | None:
    return rounded(statistics.stdev(values)) if len(values) > 1 else None
