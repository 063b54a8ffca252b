"""CSV files that a spreadsheet opens as they were meant."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ricecount.fields.rows import Row, columns_of

_FORMULA = re.compile(r"[=+@\t\r]|-(?!\d+\.?\d*\Z)")  # a negative number is none


@contextmanager
def spreadsheet(
    path: Path, columns: Sequence[str], for_excel: bool = True
) -> Iterator[Callable[[Iterable[object]], None]]:
    """Yields a function that adds a row.

    The byte order mark tells Excel that this is UTF-8, and an apostrophe keeps text from running as a formula.
    Other programs take that mark for part of the first heading.
    """
    with path.open("w", encoding="utf-8-sig" if for_excel else "utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)

        def add(row: Iterable[object]) -> None:
            writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)

        add(columns)
        yield add


def write_spreadsheet(path: Path, rows: list[Row]) -> None:
    with spreadsheet(path, columns := columns_of(rows)) as add_row:
        for row in rows:
            add_row(map(row.get, columns))
