"""Gives each picture its date: from the book, an option, its name or folders, or its tags."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, timedelta
from functools import cache
from itertools import takewhile
from pathlib import Path

from ricecount.counting.result import Count, Tally
from ricecount.errors import FieldError, some
from ricecount.fields.book import Book
from ricecount.fields.ids import Ids
from ricecount.fields.lengths import median_in_picture
from ricecount.images.capture import read_capture
from ricecount.images.find import place_of
from ricecount.labels.pairing import Fit, PhotoIndex
from ricecount.tables.dates import ORDERS, Order, Written, date_in_cell, dates_in, possible_orders, settled

TAGS_COMPARED = 8  # for each date in a name or folder
CLOCK_SLIP = timedelta(1)  # a camera may keep another zone's time
_DAY_FOLDER = re.compile(r"\b(20\d\d)/(\d\d)/(\d\d)$")  # as galleries file photos


@dataclass(frozen=True)
class DatedTally(Tally):
    date: str | None = None
    panicle_mm: float | None = None

    @classmethod
    def on(cls, day: str | None, result: Count) -> DatedTally:
        cells = {column.name: getattr(result, column.name) for column in fields(Tally)}
        return cls(**cells, date=day, panicle_mm=median_in_picture(result))


def in_time(day: str | None) -> tuple[bool, str]:
    """A key that sorts the undated last."""
    return day is None, day or ""


def dates_in_book(pictures: Sequence[Path], book: Book | None, order: Order | None) -> dict[Path, date]:
    """From the rows that name a file."""
    if not (book and book.file_columns and book.date_column):
        return {}
    files = {place_of(picture).as_posix(): picture for picture in pictures}
    index, rows = PhotoIndex(files), defaultdict[str, list[tuple[Fit, str]]](list)
    days = book.dates(book.date_column, order)
    for entry in book.entries:
        for column in book.file_columns if entry.place in days else ():
            if (cell := entry.cells.get(column)) and (found := index.find(cell.removeprefix("'"))):
                rows[found[0]].append((found[1], entry.place))
    dated = {}
    for name, found_in in rows.items():
        best = max(fit for fit, _ in found_in)
        first, *others = (place for fit, place in found_in if fit == best)
        if other := next((place for place in others if days[place] != days[first]), None):
            raise FieldError(f"{other}: the date of {files[name]} is ambiguous, as it is {days[first]} in {first}")
        dated[files[name]] = days[first]
    return dated


class Dating:
    """`paths` are the files and folders that the user named. `expects_dates` lets six digits be a date."""

    def __init__(self, paths: Sequence[Path], book: Book | None, order: Order | None, expects_dates: bool) -> None:
        self._named, self._book, self._order = {str(place_of(path)) for path in paths}, book, order
        self._ids = Ids(cell for column in book.id_columns for cell in book.values(column)) if book else Ids([])
        self._takes_short, self._capture = expects_dates or order is not None, cache(read_capture)
        self._folders = cache(self._folder_names)
        self.notes: list[str] = []

    def of(self, pictures: Sequence[Path], given: date | str | None) -> dict[Path, str | None]:
        """ISO dates, or None where none can be known."""
        written = date_in_cell(str(given), "--date") if given else None
        days = self._find(pictures, settled({"--date": written}, self._order)["--date"] if written else None)
        return {picture: str(days[picture]) if picture in days else None for picture in pictures}

    def among(self, dates: Mapping[Path, str | None], earlier: Mapping[Path, str]) -> dict[Path, str | None]:
        """Both, in the order of time. The book may have corrected an earlier date."""
        both = {**earlier, **dates}
        both |= {path: str(day) for path, day in dates_in_book(list(both), self._book, self._order).items()}
        return dict(sorted(both.items(), key=lambda pair: in_time(pair[1])))

    def _find(self, pictures: Sequence[Path], given: date | None) -> dict[Path, date]:
        listed = dates_in_book(pictures, self._book, self._order)
        rest = [picture for picture in pictures if picture not in listed]
        written = self._written(rest, above=False)
        if given:
            if (
                len(texts := list({(*found[0].days.values(),): found[0].text for found in written.values()}.values()))
                > 1
            ):
                raise FieldError(f"--date is for one flight, and these pictures are named for several: {some(texts)}")
            return listed | dict.fromkeys(rest, given)
        written |= self._short(list(written))  # flights such as 240822 in a folder that is named for the sowing
        days = listed | self._unless_tags_differ(self._settled(written))

        def undated() -> list[Path]:
            return [picture for picture in rest if picture not in days]

        days |= {picture: day for picture in undated() if (day := self._capture(picture).taken)}
        days |= self._settled(self._short(undated()))
        days |= self._settled(self._written(undated(), above=True))
        if self._book and (flown := self._book.flight_date(self._order)):
            days |= dict.fromkeys(undated(), flown)
        if saved := {picture: day for picture in undated() if (day := self._capture(picture).saved)}:
            names = some([f"{picture} ({day})" for picture, day in saved.items()])
            self.notes.append(f"dated by when they were saved; if the flight was earlier, give --date: {names}")
        return days | saved

    def _folder_names(self, folder: Path) -> tuple[list[str], list[str]]:
        """From the nearest up: those within what the user named, and those above it."""
        chain = [place := place_of(folder), *place.parents]
        within = max((number + 1 for number, each in enumerate(chain) if str(each) in self._named), default=0)
        names = [_DAY_FOLDER.sub(r"\1-\2-\3", each.as_posix()).rpartition("/")[2] for each in chain]
        return names[:within], names[within:]

    def _in(self, names: Sequence[str], short: bool = False) -> list[Written]:
        """Of the first name that has any. A plot's id may look like a date."""
        for name in names:
            found = [each for each in dates_in(name, short) if not self._ids.find(each.text)]
            if found and not self._ids.find(name):
                return found
        return []

    def _written(self, pictures: Sequence[Path], above: bool) -> dict[Path, list[Written]]:
        in_folder = cache(lambda folder: self._in(self._folders(folder)[above]))
        found = {picture: self._in([picture.stem]) or in_folder(picture.parent) for picture in pictures}
        return {picture: dates for picture, dates in found.items() if dates}

    def _short(self, pictures: Sequence[Path]) -> dict[Path, list[Written]]:
        """Six digits are as often a time or a serial number, so all pictures must have them, and of one season."""
        if not (pictures and self._takes_short):
            return {}
        found = {}
        for picture in pictures:
            nearer = takewhile(lambda name: not dates_in(name), [picture.stem, *self._folders(picture.parent)[0]])
            found[picture] = self._in(list(nearer), short=True)
            if not found[picture]:
                return {}
        if not possible_orders([dates[0] for dates in found.values()]):
            return {}
        are_serial = len({dates[0].text for p, dates in found.items() if dates[0].text == p.stem}) == len(pictures)
        return {} if are_serial and not self._order else found

    def _settled(self, written: Mapping[Path, list[Written]]) -> dict[Path, date]:
        chosen = {}
        for picture, dates in written.items():
            days = {day for each in dates for day in each.days.values()}
            if len(days) > 1 and (taken := self._capture(picture).taken) in days and taken:
                dates = [replace(dates[0], days=dict.fromkeys(ORDERS, taken))]
            if any(each.days != dates[0].days for each in dates):
                both = " or ".join(each.text for each in dates)
                raise FieldError(f"{picture}: its date is ambiguous: it could be {both}. Rename it, or give --date")
            chosen[str(picture)] = dates[0]
        return dict(zip(written, settled(chosen, self._order).values(), strict=True))

    def _unless_tags_differ(self, named: Mapping[Path, date]) -> dict[Path, date]:
        """A date that covers photos of several days is a trial's or a download's. Else a camera's clock may be off."""
        groups, kept, differing = defaultdict(list), dict[Path, date](), []
        for picture, day in named.items():
            groups[day].append(picture)
        for day, own in groups.items():
            compared = [*own[:: len(own) // TAGS_COMPARED + 1], own[-1]]
            taken = sorted(filter(None, (self._capture(picture).taken for picture in compared))) or [day]
            if taken[-1] - taken[0] > CLOCK_SLIP:
                kept |= {picture: self._capture(picture).taken or day for picture in own}
                self.notes.append(f"the photos named for {day} were taken on several days, and are dated by their tags")
            else:
                kept |= dict.fromkeys(own, day)
                differing += [f"{day} (tags: {taken[0]})"] if abs(taken[0] - day) > CLOCK_SLIP else []
        if differing:
            self.notes.append(f"photos are dated by their names or folders, against their tags: {some(differing)}")
        return kept


def undated_among(dates: Mapping[Path, str | None]) -> list[str]:
    """A note, where only some have a date."""
    undated = [str(picture) for picture, day in dates.items() if not day]
    if not 0 < len(undated) < len(dates):
        return []
    return [f"pictures without a date are kept apart from the others: {some(undated)}"]
