"""Dates as people write them in names and cells. One that could be two days is never guessed."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

from ricecount.errors import FieldError
from ricecount.tables.table import MISSING

Order = Literal["ymd", "dmy", "mdy"]

ORDERS: tuple[Order, ...] = ("ymd", "dmy", "mdy")
DATE_COLUMNS = tuple(
    name
    for kind in ("flight", "photo", "image", "capture", "acquisition")
    for name in (f"{kind}date", f"dateof{kind}", f"date{kind}")
)
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
SEASON = timedelta(366)
SPREADSHEET_EPOCH = date(1899, 12, 30)

_YEAR, _GAP = r"(20[0-4]\d)", r"[-_., ]{0,2}"
_MONTH = f"(?<![a-z])({'|'.join([*MONTHS, 'sept', *(name[:3] for name in MONTHS)])})(?![a-z])"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
# Each spelling, and the orders that its three parts can have. Between underscores, single digits are ids and shots.
_FULL: dict[str, tuple[Order, ...]] = {
    rf"{_YEAR}(\d\d)(\d\d)(?:\d{{4}}|\d{{6}}|\d{{9}})?": ("ymd",),
    rf"{_YEAR}[-./年](\d\d?)[-./月](\d\d?)日?": ("ymd",),
    rf"{_YEAR}[_ :](\d\d)[_ :]?(\d\d)": ("ymd",),
    rf"(\d\d?)[-./](\d\d?)[-./]{_YEAR}": ("dmy", "mdy"),
    rf"(\d\d)[_ ](\d\d)[_ ]{_YEAR}(?![-./]\d\d?[-./]\d)": ("dmy", "mdy"),
    rf"(\d\d)(\d\d){_YEAR}": ("dmy", "mdy"),
    rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}": ("ymd",),
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}": ("dmy",),
    rf"{_MONTH}{_GAP}{_DAY}[-_., ]{{1,2}}{_YEAR}": ("mdy",),
}
_SHORT: dict[str, tuple[Order, ...]] = {
    r"(\d\d)(\d\d)(\d\d)": ORDERS,
    r"(\d\d?)[-./](\d\d?)[-./](\d\d?)": ORDERS,
    r"(\d\d)_(\d\d)_(\d\d)": ORDERS,
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}(\d\d)": ("dmy",),
}
_SPELLINGS = [
    {re.compile(rf"(?<!\d){pattern}(?!\d)", re.IGNORECASE): orders for pattern, orders in spellings.items()}
    for spellings in (_FULL, _SHORT)
]
_CHECKSUM = re.compile(r"(?=\d*[a-f])[0-9a-f]{20,}")


@dataclass(frozen=True)
class Written:
    text: str
    days: Mapping[Order, date]  # what it means in each order that is possible
    before: str = ""
    after: str = ""
    is_short: bool = False  # its year has two digits


@lru_cache(4096)
def dates_in(text: str, short: bool = False) -> tuple[Written, ...]:
    """Those with a year of four digits, or with `short`, of two."""
    text, found = _CHECKSUM.sub("#", unicodedata.normalize("NFKC", text)), []
    for pattern, orders in _SPELLINGS[short].items() if short or "20" in text else ():
        for match in pattern.finditer(text):
            if days := {order: day for order in orders if (day := _day(match.groups(), order))}:
                days = dict.fromkeys(ORDERS, days[orders[0]]) if len(orders) == 1 else days
                found.append(Written(match[0], days, text[: match.start()], text[match.end() :], short))
    return tuple(found)


def date_in_cell(cell: str, place: str) -> Written | None:
    """None for an empty cell."""
    if cell in MISSING:
        return None
    if serial := re.fullmatch(r"(4\d{4}|5[0-4]\d{3})(\.\d+)?", cell):  # a date that has lost its cell's format
        return Written(cell, dict.fromkeys(ORDERS, SPREADSHEET_EPOCH + timedelta(int(serial[1]))))
    found = dates_in(cell) or dates_in(cell, short=True)
    if len({tuple(written.days.values()) for written in found}) != 1:
        raise FieldError(f"{place}: {cell!r} is not one date; write it as 2024-08-22")
    return found[0]


def settled(dates: Mapping[str, Written], order: Order | None) -> dict[str, date]:
    """By where each stands. Dates of one source share their order, so a 22-08-2024 settles 03-09-2024."""
    orders = [order] if order else possible_orders(list(dates.values()))
    days = {}
    for place, written in dates.items():
        first, *others = sorted({written.days[o] for o in orders if o in written.days} or {*written.days.values()})
        if others:
            meanings = " or ".join(f"{day} (--date-order {each})" for each, day in written.days.items())
            raise FieldError(f"{place}: the date {written.text} is ambiguous: it could be {meanings}")
        days[place] = first
    return days


def possible_orders(dates: list[Written]) -> list[Order]:
    """Those in which all are dates. Where the year could be either end, those in which they are of one season."""
    days = {order: [each.days[order] for each in dates] for order in ORDERS if all(order in w.days for w in dates)}
    if not any(written.is_short for written in dates):
        return list(days)
    return [order for order, own in days.items() if max(own) - min(own) <= SEASON]


def _day(parts: tuple[str, ...], order: Order) -> date | None:
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    number = int(month) if month.isdigit() else 1 + [name[:3] for name in MONTHS].index(month[:3].casefold())
    with suppress(ValueError):
        if len(year) == 4 or 10 <= int(year) < 50:
            return date(2000 + int(year[-2:]), number, int(day))
    return None
