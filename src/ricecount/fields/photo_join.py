"""Gives each photo its plot in the book: by the book's column of files, or else by the photo's name or folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ricecount.errors import FieldError, listing, some
from ricecount.fields.book import Book, Entry, as_one
from ricecount.fields.ids import Ids, names_plots
from ricecount.fields.matches import Match, choose
from ricecount.fields.rows import naming
from ricecount.images.find import place_of, short_names
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.sheet import photo_column, photo_named
from ricecount.tables.dates import dates_in

SEPARATORS = "_-. ()"
SHOT = re.compile(r"(.+?)(?:[_ -]\w{1,4}| ?\(\d+\))")  # 101_2, 101-b, 101 (2)
FIELD_BOOK = re.compile(r"(.+_.+?)_\d{4}-\d\d-\d\d[ _T-]\d\d[_:-]\d\d[_:-]\d\d.*")  # ID_TRAIT_TIME

_Pairing = tuple[list[str], dict[Path, str], list[str]]  # the columns that were used, each photo's plot, and notes


@dataclass(frozen=True)
class PhotoJoin:
    entries: dict[str, Entry]
    photos: dict[str, list[str]]
    notes: list[str]


def join_photos(photos: Sequence[Path], book: Book) -> PhotoJoin:
    keys, plots, notes = _by_file_column(photos, book) or _by_name(photos, book)
    groups = book.grouped(_plots_of_rows(book, keys))
    grouped: dict[str, list[str]] = {plot: [] for plot in groups}
    for photo, plot in plots.items():
        grouped[plot].append(str(photo))
    notes += naming("photos that are not in the field book", [str(photo) for photo in photos if photo not in plots])
    return PhotoJoin({plot: as_one(rows, keys) for plot, rows in groups.items()}, grouped, book.notes + notes)


def _plots_of_rows(book: Book, keys: list[str]) -> list[str]:
    """A row with a photo but no id is a plot of its own."""
    return [next(filter(None, map(entry.cells.get, keys)), "") for entry in book.entries]


def _by_file_column(photos: Sequence[Path], book: Book) -> _Pairing | None:
    """None if the book names none of the photos."""
    if not book.file_columns:
        return None
    files = {name.as_posix(): photo for photo, name in short_names(photos).items()}
    index, plots, absent = PhotoIndex(files), dict[Path, str](), []
    key = photo_column(book.file_columns, {entry.place: entry.cells for entry in book.entries}, index)
    column, *others = [name for name in book.id_columns if any(book.values(name))] or [key]
    for entry, plot, file in zip(book.entries, _plots_of_rows(book, [column, key]), book.values(key), strict=True):
        if not file or (name := photo_named(file, index)) is None:
            absent.append(file or plot or entry.place)
        elif plots.setdefault(files[name], plot) != plot:
            raise FieldError(f"{entry.place}: {name} is also given to plot {plots[files[name]]}")
    if not plots:
        return None
    # Where numbers start again in each block or trial, one would pool the photos of several plots.
    for plot, entries in book.grouped(book.values(column)).items():
        for other in filter(names_plots, others):
            if len(ids := sorted({entry.cells.get(other, "") for entry in entries} - {""})) > 1:
                raise FieldError(f"plot {plot} is several plots by {other}: {some(ids)}\n{book.advice(column)}")
    notes = [book.advice(column)] if others else []
    return [column, key], plots, notes + naming("field book entries without a photo", absent)


def _by_name(photos: Sequence[Path], book: Book) -> _Pairing:
    matches, torn = [], {}
    for column in book.id_columns:
        written = book.values(column)
        ids = Ids(written)
        named = _plots_named(photos, ids)
        torn[column] = [
            f"{photo} could show plot {by_name} or {by_folder}: add a column `file` to the book"
            for photo, (by_name, by_folder) in zip(photos, named, strict=True)
            if by_name and by_folder and by_name != by_folder
        ]
        things = [by_name or by_folder for by_name, by_folder in named]
        found = set(things)
        rows = [plot if plot in found else None for plot in written]
        matches.append(Match(column, None, things, rows, names_plots(column), not book.clashes(written, column)))
    if not (match := choose(matches, "the photos' names")):
        tried = [f"`{column}` ({some(list(filter(None, book.values(column))), 3)})" for column in book.id_columns]
        raise FieldError(
            f"no photo ({some([photo.name for photo in photos], 3)}) belongs to a plot of {book.path}"
            f"{' by ' * bool(tried)}{' or '.join(tried)}: name photos by plot, add a column `file`, "
            f"or choose with --book-column among {some(book.columns, 12)}"
        )
    column, written = match.column, book.values(match.column)
    if faults := torn[column] + book.clashes(written, column):
        raise FieldError(f"{listing(faults)}\n{book.advice(column)}")
    notes = book.unnamed(column) + ([book.advice(column)] if book.id_columns[1:] else [])
    absent = dict.fromkeys(plot for plot, found in zip(written, match.rows, strict=True) if plot and not found)
    plots = {photo: plot for photo, plot in zip(photos, match.things, strict=True) if plot}
    return [column], plots, notes + naming("field book entries without a photo", list(absent))


def _plots_named(photos: Sequence[Path], ids: Ids) -> list[tuple[str | None, str | None]]:
    """The plot that each photo's name gives, and the one that its folder does."""

    @cache
    def of_folder(folder: Path) -> str | None:
        """`101`, `101_2024-08-22` or `101/2024-08-22`."""
        place = place_of(folder)
        beside = _beside_date(place.name)
        return next(filter(None, map(ids.find, [place.name, *beside, *[place.parent.name] * ("" in beside)])), None)

    named = []
    for photo in photos:
        by_name, by_folder = _plot_in_name(photo.stem, ids), of_folder(photo.parent)
        if not (by_name or by_folder):  # in a plot's folder, what stands beside a date is the shot's number
            by_name = next(filter(None, (_plot_in_name(rest, ids) for rest in _beside_date(photo.stem))), None)
        named.append((by_name, by_folder))
    return named


def _beside_date(name: str) -> list[str]:
    """The name without its date, and then without what follows that, such as a time."""
    rests = []
    for written in dates_in(name) or dates_in(name, short=True):
        before, after = written.before.rstrip(SEPARATORS), written.after.lstrip(SEPARATORS)
        rests += [written.before + after, before] if before else [after]
    return rests


def _plot_in_name(stem: str, ids: Ids) -> str | None:
    starts = [stem]
    if shot := SHOT.fullmatch(stem):
        starts.append(shot[1])
    if timed := FIELD_BOOK.fullmatch(stem):  # both id and trait may hold underscores, so the longest id is taken
        starts += [stem[: cut.start()] for cut in re.finditer(r"_(?!\d+_)", timed[1])][::-1]
    return next(filter(None, map(ids.find, starts)), None)
