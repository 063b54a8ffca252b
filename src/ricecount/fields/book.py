"""A field book: a table with a row for each plot, or for each photo of a plot."""

import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from ricecount.errors import FieldError, some
from ricecount.fields.ids import ID_COLUMNS, id_columns, names_plots
from ricecount.fields.yields import panicle_masses
from ricecount.labels.sheet import FILE_COLUMNS
from ricecount.tables.dates import DATE_COLUMNS, Order, date_in_cell, settled
from ricecount.tables.headings import columns_named, tidy
from ricecount.tables.long import BETWEEN_VALUES, widened
from ricecount.tables.table import Table, find_tables


@dataclass(frozen=True)
class Entry:
    place: str
    cells: dict[str, str]
    grams_a_panicle: float | None


@dataclass(frozen=True)
class Book:
    path: Path
    columns: list[str]
    entries: list[Entry]
    given: str | None  # the column of ids that the user named
    gives_yield: bool
    notes: list[str]

    @property
    def id_columns(self) -> list[str]:
        return [self.given] if self.given else id_columns(self.columns)

    @property
    def file_columns(self) -> list[str]:
        return [name for name in self.columns if tidy(name) in FILE_COLUMNS]

    @property
    def date_column(self) -> str | None:
        """That of the pictures. A bare `date` could be of anything, unless its rows name files."""
        headings = (*DATE_COLUMNS, "date", "datetime") if self.file_columns else DATE_COLUMNS
        return next((name for heading in headings for name in self.columns if tidy(name) == heading), None)

    def dates(self, column: str, order: Order | None) -> dict[str, date]:
        """By the places of the entries that have one."""
        written = {entry.place: date_in_cell(entry.cells.get(column, ""), entry.place) for entry in self.entries}
        return settled({place: found for place, found in written.items() if found}, order)

    def flight_date(self, order: Order | None) -> date | None:
        """Where a book that names no files gives the whole trial one."""
        days = set(self.dates(self.date_column, order).values()) if self.date_column and not self.file_columns else ()
        return next(iter(days)) if len(days) == 1 else None

    def without_file_dates(self) -> Book:
        """They differ among a plot's rows."""
        if not (self.file_columns and (column := self.date_column)):
            return self
        entries = [replace(e, cells={n: c for n, c in e.cells.items() if n != column}) for e in self.entries]
        return replace(self, columns=[name for name in self.columns if name != column], entries=entries)

    def values(self, column: str) -> list[str]:
        return [entry.cells.get(column, "") for entry in self.entries]

    def advice(self, column: str) -> str:
        """For an error about the ids of this column."""
        others = [name for name in dict.fromkeys([*id_columns(self.columns), *self.columns]) if name != column]
        return f"The ids of {self.path} were taken from `{column}`; --book-column chooses another: {some(others, 12)}."

    def grouped(self, plots: Sequence[str | None]) -> dict[str, list[Entry]]:
        """The entries of each plot, given the plot of each entry."""
        groups = defaultdict(list)
        for plot, entry in zip(plots, self.entries, strict=True):
            if plot:
                groups[plot].append(entry)
        return dict(groups)

    def clashes(self, plots: Sequence[str | None], column: str) -> list[str]:
        """A fault for each plot whose entries differ in more than the id's spelling and their photos."""
        faults, free = [], {column, *self.file_columns}
        for plot, entries in self.grouped(plots).items():
            seen: dict[str, tuple[str, str]] = {}
            for entry in entries if len(entries) > 1 else ():
                filled = {name: cell for name, cell in entry.cells.items() if cell and name not in free}
                if name := next((n for n, c in filled.items() if seen.setdefault(n, (c, entry.place))[0] != c), None):
                    faults.append(f"{entry.place}: plot {plot} is also in {seen[name][1]}, with another {name}")
        return faults

    def unnamed(self, column: str) -> list[str]:
        """A note on the entries that have no id."""
        places = [entry.place for entry in self.entries if not entry.cells.get(column)]
        return [f"rows without a {column} are left out: {some(places)}"] if places else []


def as_one(entries: Sequence[Entry], without: Sequence[str]) -> Entry:
    """A plot's rows as one, without the columns that joined it. Where they differ, every value is kept."""
    names = dict.fromkeys(name for entry in entries for name in entry.cells if name not in without)
    if len(entries) == 1:
        return replace(entries[0], cells={name: entries[0].cells[name] for name in names})
    cells = {n: BETWEEN_VALUES.join(dict.fromkeys(filter(None, (e.cells.get(n) for e in entries)))) for n in names}
    masses = [entry.grams_a_panicle for entry in entries if entry.grams_a_panicle is not None]
    return Entry(entries[0].place, cells, statistics.fmean(masses) if masses else None)


def read_book(path: Path, id_column: str | None) -> Book:
    keys = [tidy(id_column)] if id_column else [*ID_COLUMNS, *FILE_COLUMNS]
    kinds = f"plots ({id_column or 'plot, plot_id or id'}; --book-column names another)"
    entries, notes, columns, gives_yield = [], [], list[str](), False
    for table in (widened(_of_plots(table)) for table in find_tables(path, keys, kinds)):
        masses, remarks = panicle_masses(table)
        gives_yield |= masses is not None
        notes += table.notes + remarks
        names = _names_among(columns, list(table.heading))
        columns = list(dict.fromkeys([*columns, *names.values()]))
        for place, cells in table.rows.items():
            kept = {names[name]: _with_decimal_point(cell, table) for name, cell in cells.items()}
            entries.append(Entry(place, kept, (masses or {}).get(place)))
    if not entries:
        raise FieldError(f"{path} lists no plots")
    given = columns_named(id_column, columns) if id_column else []
    if id_column and len(given) != 1:
        raise FieldError(f"{path}: give --book-column exactly as it is headed; the columns are {', '.join(columns)}")
    return Book(path, columns, entries, given[0] if given else None, gives_yield, list(dict.fromkeys(notes)))


def _of_plots(table: Table) -> Table:
    """BreedBase lists a plot's plants and subplots too, under the plot's number."""
    for level in table.named(["observationlevel"]):
        plots = {place: cells for place, cells in table.rows.items() if cells[level].casefold() == "plot"}
        if 0 < len(plots) < len(table.rows):
            note = f"{table.where}: {len(table.rows) - len(plots)} rows whose {level} is not plot are left out"
            return replace(table, rows=plots, notes=[*table.notes, note])
    return table


def _names_among(earlier: list[str], own: list[str]) -> dict[str, str]:
    """A further sheet's columns, by the earlier sheets' names for them."""
    free = [name for name in earlier if name not in own]
    names = {name: name if name in earlier else next(iter(columns_named(name, free)), name) for name in own}
    plots, earlier_plots = list(filter(names_plots, own)), list(filter(names_plots, earlier))
    if len(plots) == len(earlier_plots) == 1:
        names[plots[0]] = earlier_plots[0]
    return names if len(set(names.values())) == len(names) else {name: name for name in own}


def _with_decimal_point(cell: str, table: Table) -> str:
    return cell.replace(",", ".") if table.has_decimal_commas and re.fullmatch(r"-?\d+,\d+", cell) else cell
