"""Tables about photos and plots, in CSV or xlsx, as people keep them: under a title, with any delimiter, with gaps."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ricecount.errors import LabelError, listing
from ricecount.labels.pairing import PhotoIndex

PHOTO_COLUMNS = ("file", "filename", "file name", "image", "image name", "photo", "picture", "name")
MISSING = ("", "NA")  # R writes the second


@dataclass(frozen=True)
class Table:
    where: str
    heading: list[str]  # as written
    rows: dict[str, list[str]]  # by where each stands; each is as long as the heading
    has_decimal_commas: bool

    def find(self, names: Sequence[str]) -> int | None:
        """The position of the column with the earliest of these names."""
        tidied = list(map(tidy, self.heading))
        return next((tidied.index(name) for name in map(tidy, names) if name in tidied), None)


def read_column(path: Path, photos: PhotoIndex, column: str | None, usual: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For each photo with a value: that value as text, and where it stands.

    The column is `column`, or else the one with a `usual` heading, or else the only one beside the photos'.
    """
    values: dict[str, tuple[str, str]] = {}
    faults: list[str] = []
    for table in find_tables(path, PHOTO_COLUMNS, "photos (file, image or photo)", faults):
        key = table.find(PHOTO_COLUMNS) or 0
        position = _choose_column(table.where, list(map(tidy, table.heading)), key, column, usual)
        for place, cells in table.rows.items():
            if cells[position] in MISSING:
                continue
            try:
                if not (name := photo_named(cells[key], photos)):
                    raise LabelError(f"there is no photo {cells[key]!r}")
                if values.setdefault(name, (cells[position], place))[0] != cells[position]:
                    raise LabelError(f"{name} has another value in {values[name][1]}")
            except LabelError as error:
                faults.append(f"{place}: {error}")
    if faults or not values:
        raise LabelError(listing(faults or [f"{path}: no photo has a value"]))
    return values


def photo_named(cell: str, photos: PhotoIndex) -> str | None:
    """Spreadsheets take an apostrophe to mean "text", and our own tables use it."""
    found = photos.find(cell) or photos.find(cell.removeprefix("'"))
    return found[0] if found else None


def _choose_column(where: str, heading: list[str], key: int, column: str | None, usual: Sequence[str]) -> int:
    others = [name for position, name in enumerate(heading) if name and position != key]
    matches = [name for name in others if name in ([tidy(column)] if column else usual)] or ([] if column else others)
    if len(matches) != 1:
        raise LabelError(f"{where}: say which column to use with --column; the columns are {', '.join(others)}")
    return heading.index(matches[0])


def parse_count(text: str, place: str) -> float:
    """Decimals are allowed, as a count may be the mean of several."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise LabelError(f"{place}: {text!r} could be thousands or a decimal; write it without the separator")
    if not re.fullmatch(r"\d+([.,]\d*)?([eE][+-]?0?\d)?", text):
        raise LabelError(f"{place}: {text!r} is not a count; leave the cell empty if there is none")
    return float(text.replace(",", "."))


def find_tables(path: Path, keys: Sequence[str], keys_are: str, faults: list[str]) -> list[Table]:
    """The table of each sheet that has one: what lies under the first row with a key's name and another."""
    tables: dict[str, Table] = {}
    for where, delimiter, grid in _readings(path):
        for number, heading in enumerate(grid, 1):
            names = set(map(tidy, heading)) - {""}
            if where not in tables and len(names) > 1 and names & set(map(tidy, keys)):
                rows = {}
                for row_number, row in enumerate(grid[number:], number + 1):
                    place, cells = f"{where}, row {row_number}", [cell.strip() for cell in row] + [""] * len(heading)
                    if any(cells[len(heading) :]):
                        faults.append(
                            f"{place}: it has more cells than the heading; put quotes around a value with a comma"
                        )
                    elif any(cells) and list(map(tidy, cells[: len(heading)])) != list(map(tidy, heading)):
                        rows[place] = cells[: len(heading)]
                tables[where] = Table(where, [name.strip() for name in heading], rows, delimiter == ";")
    if not tables:
        raise LabelError(f"{path}: no heading row names a column of {keys_are} and one of values")
    return list(tables.values())


def _readings(path: Path) -> Iterator[tuple[str, str, list[list[str]]]]:
    """Each sheet of a workbook, or a text file split by each delimiter."""
    try:
        if path.suffix.lower() == ".xlsx":
            import openpyxl

            for sheet in openpyxl.load_workbook(path, data_only=True).worksheets:
                grid = [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
                for merged in sheet.merged_cells.ranges:  # only the first of merged cells holds their value
                    for row in grid[merged.min_row : merged.max_row]:
                        row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
                yield f"{path}, sheet {sheet.title}", "", grid
        else:
            text = path.read_text(encoding="utf-8-sig")
            for delimiter in ";\t,":
                yield (
                    str(path),
                    delimiter,
                    list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)),
                )
    except UnicodeDecodeError:
        raise LabelError(f"{path} is not UTF-8 text: save it as CSV UTF-8 or as xlsx") from None
    except (csv.Error, zipfile.BadZipFile, KeyError) as error:
        raise LabelError(f"{path} is not a CSV or xlsx table: {error}") from None


def tidy(heading: str) -> str:
    return " ".join(heading.casefold().replace("_", " ").split())
