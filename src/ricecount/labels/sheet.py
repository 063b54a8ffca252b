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
    heading, rows = _find_table(path)
    key = heading.index(next(name for name in PHOTO_COLUMNS if name in heading))
    others = [name for position, name in enumerate(heading) if name and position != key]
    matches = [name for name in others if name in ([_tidy(column)] if column else usual)]
    matches = matches or ([] if column else others)
    if len(matches) != 1:
        raise LabelError(f"{path}: say which column to use with --column; the columns are {', '.join(others)}")
    position = heading.index(matches[0])

    values: dict[str, tuple[str, str]] = {}
    faults = []
    for number, cells in rows:
        place, cells = f"{path}, row {number}", cells + [""] * (len(heading) - len(cells))
        if cells[position] in MISSING or list(map(_tidy, cells)) == heading:
            continue
        try:
            if any(cells[len(heading) :]):
                raise LabelError("it has more cells than the heading; put quotes around a value with a comma")
            # Spreadsheets take an apostrophe to mean "text", and our own tables use it.
            name, _ = photos.find(cells[key]) or photos.find(cells[key].removeprefix("'")) or ("", 0)
            if not name:
                raise LabelError(f"there is no photo {cells[key]!r}")
            if values.setdefault(name, (cells[position], place))[0] != cells[position]:
                raise LabelError(f"{name} has another value in {values[name][1]}")
        except LabelError as error:
            faults.append(f"{place}: {error}")
    if faults or not values:
        raise LabelError(listing(faults or [f"{path}: the column {matches[0]!r} is empty"]))
    return values


def parse_count(text: str, place: str) -> float:
    """Decimals are allowed, as a count may be the mean of several."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise LabelError(f"{place}: {text!r} could be thousands or a decimal; write it without the separator")
    if not re.fullmatch(r"\d+([.,]\d*)?([eE][+-]?0?\d)?", text):
        raise LabelError(f"{place}: {text!r} is not a count; leave the cell empty if there is none")
    return float(text.replace(",", "."))


def _find_table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The tidied heading, and the numbered rows below it."""
    for table in _readings(path):
        for number, cells in enumerate(table, 1):
            heading = list(map(_tidy, cells))
            if sum(map(bool, heading)) > 1 and set(heading) & set(PHOTO_COLUMNS):
                return heading, [
                    (n, [cell.strip() for cell in row]) for n, row in enumerate(table[number:], number + 1)
                ]
    raise LabelError(f"{path}: no heading row names a column of photos (file, image or photo) and one of values")


def _readings(path: Path) -> Iterator[list[list[str]]]:
    """Each sheet of a workbook, or a text file split by each delimiter."""
    try:
        if path.suffix.lower() == ".xlsx":
            import openpyxl

            for sheet in openpyxl.load_workbook(path, data_only=True).worksheets:
                yield [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
        else:
            text = path.read_text(encoding="utf-8-sig")
            for delimiter in ";\t,":
                yield list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except UnicodeDecodeError:
        raise LabelError(f"{path} is not UTF-8 text: save it as CSV UTF-8 or as xlsx") from None
    except (csv.Error, zipfile.BadZipFile, KeyError) as error:
        raise LabelError(f"{path} is not a CSV or xlsx table: {error}") from None


def _tidy(heading: str) -> str:
    return " ".join(heading.casefold().replace("_", " ").split())
