"""The cells of a CSV or xlsx file, as text."""

import csv
import io
import warnings
from pathlib import Path

from ricecount.errors import LabelError

Grid = list[list[str]]

DELIMITERS = ";\t,"
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers", ".et")


def read_sheets(path: Path) -> dict[str, dict[str, Grid]]:
    """For each sheet, its readings by delimiter. A workbook's sheet has one, and a text file one for each delimiter."""
    if path.suffix.lower() in OTHER_WORKBOOKS:
        raise LabelError(f"{path}: this kind of workbook is not read; save it as xlsx or as CSV UTF-8")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return {f"{path}, sheet {title}": {"": grid} for title, grid in _workbook(path).items()}
    try:
        text = path.read_text(encoding="utf-8-sig")
        readers = {mark: csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True) for mark in DELIMITERS}
        return {str(path): {mark: [[cell.strip() for cell in row] for row in rows] for mark, rows in readers.items()}}
    except UnicodeDecodeError:
        raise LabelError(f"{path} is not UTF-8 text: save it as CSV UTF-8 or as xlsx") from None
    except csv.Error as error:
        raise LabelError(f"{path} is not a CSV or xlsx table: {error}") from None


def _workbook(path: Path) -> dict[str, Grid]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no values
            sheets = openpyxl.load_workbook(path, data_only=True).worksheets
    except Exception as error:  # openpyxl raises errors of any type for styles and XML that it rejects
        raise LabelError(
            f"{path} cannot be read as a workbook ({error.__cause__ or error}): "
            "save it again from Excel or LibreOffice, or as CSV UTF-8"
        ) from None
    grids = {}
    for sheet in sheets:
        grid = [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.values]
        for merged in sheet.merged_cells.ranges:  # only the first of merged cells holds their value
            for row in grid[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
        grids[sheet.title] = grid
    return grids
