"""Counts for each plot from its photos: their mean and spread, never their sum, as photos overlap."""

import re
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ricecount.counting.result import Tally, rounded
from ricecount.errors import FieldError
from ricecount.fields.book import Book, Entry
from ricecount.fields.ids import Ids
from ricecount.fields.rows import Row, flag_cell, naming, with_entry
from ricecount.images.find import short_names
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.sheet import photo_named

SHOT = re.compile(r"(.+?)(?:[_ -]\w{1,4}| ?\(\d+\))")  # 101_2, 101-b, 101 (2)


def mean_density(results: Sequence[Tally]) -> float | None:
    """Weighted by area, over the pictures that have one."""
    known = [(result.per_m2, result.area_m2) for result in results if result.area_m2 and result.per_m2 is not None]
    return rounded(statistics.fmean(*zip(*known, strict=True))) if known else None


class PhotoPlots:
    """Joins photos and book before any counting, so that a mistake in either shows at once."""

    def __init__(self, photos: Sequence[Path], book: Book) -> None:
        self.book, self.entries = book, defaultdict[str, list[Entry]](list)
        for entry in book.entries:
            self.entries[entry.plot].append(entry)
        names = short_names(photos)
        by_file = any(entry.photo for entry in book.entries)
        self.photos, absent = self._by_file_column(names) if by_file else self._by_name(names)
        if not any(self.photos.values()):
            raise FieldError(f"no photo belongs to a plot of {book.path}: name photos by plot, or add a column `file`")
        placed = {photo for photos in self.photos.values() for photo in photos}
        self.notes = book.notes + naming("field book entries without a photo", absent)
        self.notes += naming("photos that are not in the field book", [str(p) for p in photos if str(p) not in placed])

    def _by_file_column(self, names: Mapping[Path, Path]) -> tuple[dict[str, list[str]], list[str]]:
        files = {name.as_posix(): str(photo) for photo, name in names.items()}
        index, plots, absent = PhotoIndex(files), dict[str, str](), []
        for entry in self.book.entries:
            if (name := photo_named(entry.photo, index)) is None:
                absent.append(entry.photo or entry.plot)
            elif plots.setdefault(files[name], entry.plot) != entry.plot:
                raise FieldError(f"{entry.place}: {name} is also given to plot {plots[files[name]]}")
        return self._grouped(plots), absent

    def _by_name(self, names: Mapping[Path, Path]) -> tuple[dict[str, list[str]], list[str]]:
        """A photo is named for its plot, or lies in a folder that is."""
        ids, plots = Ids(self.entries), {}
        for photo in names:
            shot = SHOT.fullmatch(photo.stem)
            by_name = ids.find(photo.stem) or (shot and ids.find(shot[1]))
            by_folder = ids.find(photo.absolute().parent.name)
            if by_name and by_folder and by_name != by_folder:
                raise FieldError(f"{photo} could show plot {by_name} or {by_folder}: add a column `file` to the book")
            if plot := by_name or by_folder:
                plots[str(photo)] = plot
        for first, *others in self.entries.values():
            if other := next((entry for entry in others if entry.cells != first.cells), None):
                raise FieldError(f"{other.place}: plot {first.plot} is also in {first.place}")
        grouped = self._grouped(plots)
        return grouped, [plot for plot, photos in grouped.items() if not photos]

    def _grouped(self, plots: Mapping[str, str]) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {plot: [] for plot in self.entries}
        for photo, plot in plots.items():
            grouped[plot].append(photo)
        return grouped

    def rows(self, results: Sequence[Tally], model: str) -> list[Row]:
        counted, rows = {result.file: result for result in results}, []
        for plot, entries in self.entries.items():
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
                "flags": flag_cell(flag for result in own for flag in result.flags or ()),
            }
            rows.append(with_entry(row, _as_one(entries), self.book.gives_yield))
        return rows


def _as_one(entries: list[Entry]) -> Entry:
    """A plot's rows, one for each photo. Where they differ, every value is kept."""
    names = dict.fromkeys(name for entry in entries for name in entry.cells)
    cells = {name: "; ".join(dict.fromkeys(filter(None, (e.cells.get(name) for e in entries)))) for name in names}
    masses = [entry.grams_a_panicle for entry in entries if entry.grams_a_panicle is not None]
    return replace(entries[0], cells=cells, grams_a_panicle=statistics.fmean(masses) if masses else None)


def _mean(values: Sequence[float]) -> float | None:
    return rounded(statistics.fmean(values)) if values else None


def _spread(values: Sequence[float]) -> float | None:
    return rounded(statistics.stdev(values)) if len(values) > 1 else None
