"""Tables with a row for each photo."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from ricecount.errors import LabelError, listing
from ricecount.labels.pairing import PhotoIndex
from ricecount.tables.headings import columns_named, tidy, unit_after
from ricecount.tables.table import MISSING, Table, find_tables

FILE_COLUMNS = (
    *(kind + end for kind in ("file", "image", "photo", "picture", "img") for end in ("", "name", "path", "file")),
    *("imagefilename", "imageid", "photoid"),
)
PHOTO_COLUMNS = (*FILE_COLUMNS, "name")


def find_photo_tables(path: Path) -> list[Table]:
    return find_tables(path, PHOTO_COLUMNS, "photos (file, image or photo)")


def photo_named(cell: str, photos: PhotoIndex) -> str | None:
    """Spreadsheets take an apostrophe to mean "text", and our own tables use it."""
    found = photos.find(cell) or photos.find(cell.removeprefix("'"))
    return found[0] if found else None


def photo_column(columns: list[str], rows: Mapping[str, Mapping[str, str]], photos: PhotoIndex) -> str:
    """Of several, such as `image` and `filename`, the one that names the most photos. `rows` are by their places."""
    return naming_column(columns, rows, lambda cell: photo_named(cell, photos), "photos")


def naming_column(
    columns: list[str], rows: Mapping[str, Mapping[str, str]], find: Callable[[str], str | None], things: str
) -> str:
    if len(columns) == 1:
        return columns[0]
    found: dict[str, dict[str, str]] = {column: {} for column in columns}
    for column in columns:
        for place, cells in rows.items():
            with suppress(LabelError):  # reported later, if this column is the one
                if name := find(cells.get(column, "")):
                    found[column][place] = name
    best = max(columns, key=lambda column: len(found[column]))
    for column in columns:
        if place := next((place for place, name in found[column].items() if found[best].get(place, name) != name), ""):
            raise LabelError(f"{place}: the columns {best} and {column} name different {things}; rename one of them")
    return best


def read_column(
    path: Path, photos: PhotoIndex, column: str | None, usual: Collection[str], notes: list[str] | None = None
) -> dict[str, tuple[str, str]]:
    """For each photo with a value: that value as text, and where it stands.

    The column is `column`, or else the one with a `usual` heading. What is not used is added to `notes`.
    """
    values: dict[str, tuple[str, str]] = {}
    faults, notes = [], [] if notes is None else notes
    for table in find_photo_tables(path):
        key = photo_column(table.named(PHOTO_COLUMNS), table.rows, photos)
        others = [name for name in table.heading if name != key]
        chosen = choose_column(table, others, column, lambda heading: is_headed_as(heading, usual))
        remarks = table.notes + ([] if column else unused_columns(table, [key, chosen]))
        notes += [remark for remark in remarks if remark not in notes]
        for place, cells in table.rows.items():
            if cells[chosen] in MISSING:
                continue
            try:
                if not (name := photo_named(cells[key], photos)):
                    raise LabelError(f"there is no photo {cells[key]!r}")
                if values.setdefault(name, (cells[chosen], place))[0] != cells[chosen]:
                    raise LabelError(f"{name} has another value in {values[name][1]}")
            except LabelError as error:
                faults.append(f"{place}: {error}")
    if faults or not values:
        raise LabelError(listing(faults or [f"{path}: no photo has a value"]))
    return values


def unused_columns(table: Table, used: list[str]) -> list[str]:
    """A note, if the table has other columns."""
    others = [name for name in table.heading if name not in used]
    return [f"{table.where}: the columns used are {', '.join(used)}; not {', '.join(others)}"] if others else []


def is_headed_as(heading: str, usual: Collection[str]) -> bool:
    """Whether it is a usual one. A remark in brackets is allowed, but no unit that makes it a density or a share."""
    unit = unit_after("|".join(map(tidy, usual)), heading)
    return unit is not None and not re.search("per|m2|sq", unit)


def choose_column(table: Table, others: list[str], column: str | None, is_usual: Callable[[str], bool]) -> str:
    matches = columns_named(column, others) if column else [name for name in others if is_usual(table.heading[name])]
    if len(matches) != 1:
        raise LabelError(f"{table.where}: say which column to use with --column; the columns are {', '.join(others)}")
    return matches[0]


def parse_count(text: str, place: str) -> float:
    """Decimals are allowed, as a count may be the mean of several."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise LabelError(f"{place}: {text!r} could be thousands or a decimal; write it without the separator")
    if not re.fullmatch(r"\d+([.,]\d*)?([eE][+-]?0?\d)?", text):
        raise LabelError(f"{place}: {text!r} is not a count; leave the cell empty if there is none")
    return float(text.replace(",", "."))
