"""Tables about photos, in CSV or xlsx, as people keep them: under a title, with any delimiter, with gaps."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ricecount.errors import LabelError, listing
from ricecount.labels.pairing import PhotoIndex

PHOTO_COLUMNS = ("file", "filename", "file name", "image", "image name", "photo", "picture", "name")
MISSING = ("", "NA")  # R writes the second


def read_column(path: Path, photos: PhotoIndex, column: str | None, usual: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For each photo with a value: that value as text, and where it stands.

    The column is `column`, or else the one with a `usual` heading, or else the only one beside the photos'.
    """
    values: dict[str, tuple[str, str]] = {}
    faults = []
    for where, heading, rows in _find_tables(path):
        key = heading.index(next(name for name in PHOTO_COLUMNS if name in heading))
        position = _choose_column(where, heading, key, column, usual)
        for number, cells in rows:
            place, cells = f"{where}, row {number}", cells + [""] * (len(heading) - len(cells))
            if cells[position] in MISSING or list(map(_tidy, cells)) == heading:
                continue
            try:
                if any(cells[len(heading) :]):
                    raise LabelError("it has more cells than the heading; put quotes around a value with a comma")
                # Spreadsheets take an apostrophe to mean "text", and our own tables use it.
                name, _ = photos.find(cells[key]) or photos.find(cells[key].removeprefix("'")) or ("", ())
                if not name:
                    raise LabelError(f"there is no photo {cells[key]!r}")
                if values.setdefault(name, (cells[position], place))[0] != cells[position]:
                    raise LabelError(f"{name} has another value in {values[name][1]}")
            except LabelError as error:
                faults.append(f"{place}: {error}")
    if faults or not values:
        raise LabelError(listing(faults or [f"{path}: no photo has a value"]))
    return values


def _choose_column(where: str, heading: list[str], key: int, column: str | None, usual: Sequence[str]) -> int:
    others = [name for position, name in enumerate(heading) if name and position != key]
    matches = [name for name in others if name in ([_tidy(column)] if column else usual)] or ([] if column else others)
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


def _find_tables(path: Path) -> list[tuple[str, list[str], list[tuple[int, list[str]]]]]:
    """For each sheet with a table: where it is, its tidied heading, and the numbered rows below that."""
    tables = {}
    for where, grid in _readings(path):
        for number, cells in enumerate(grid, 1):
            heading = list(map(_tidy, cells))
            if where not in tables and len(set(heading) - {""}) > 1 and set(heading) & set(PHOTO_COLUMNS):
                rows = [(n, [cell.strip() for cell in row]) for n, row in enumerate(grid[number:], number + 1)]
                tables[where] = where, heading, rows
    if not tables:
        raise LabelError(f"{path}: no heading row names a column of photos (file, image or photo) and one of values")
    return list(tables.values())


def _readings(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """Each sheet of a workbook, or a text file split by each delimiter."""
    try:
        if path.suffix.lower() == ".xlsx":
            import openpyxl

            for sheet in openpyxl.load_workbook(path, data_only=True).worksheets:
                grid = [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
                for merged in sheet.merged_cells.ranges:  # only the first of merged cells holds their value
                    for row in grid[merged.min_row : merged.max_row]:
                        row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
                yield f"{path}, sheet {sheet.title}", grid
        else:
            text = path.read_text(encoding="utf-8-sig")
            for delimiter in ";\t,":
                yield str(path), list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except UnicodeDecodeError:
        raise LabelError(f"{path} is not UTF-8 text: save it as CSV UTF-8 or as xlsx") from None
    except (csv.Error, zipfile.BadZipFile, KeyError) as error:
        raise LabelError(f"{path} is not a CSV or xlsx table: {error}") from None


def _tidy(heading: str) -> str:
    return " ".join(heading.casefold().replace("_", " ").split())
