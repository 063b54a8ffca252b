"""Finds the tables in a spreadsheet: under a title, with any delimiter, with gaps."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

from ricecount.errors import LabelError, listing, some
from ricecount.tables.headings import VAGUE, tidy
from ricecount.tables.sheets import Grid, read_sheets

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "-", ".")  # R writes NA
ROWS_LOOKED_AT = 30
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


@dataclass(frozen=True)
class Table:
    where: str
    heading: dict[str, str]  # each column's name, and its heading as written, which may be empty or repeated
    rows: dict[str, dict[str, str]]  # by where each stands
    has_decimal_commas: bool
    notes: list[str] = field(default_factory=list)

    def named(self, names: Collection[str]) -> list[str]:
        """The columns that have one of these tidied names."""
        return [name for name, written in self.heading.items() if tidy(written) in names]


def find_tables(path: Path, keys: Collection[str], keys_are: str) -> list[Table]:
    """Every table that has a column with one of the tidied names in `keys`, and another column."""
    tables, passed_over, widest = list[Table](), [], list[str]()
    for where, readings in read_sheets(path).items():
        starts = {mark: _heading_rows(grid, keys) for mark, grid in readings.items()}
        mark = max(starts, key=lambda mark: [_rank(readings[mark], row, keys) for row in starts[mark][:1]])
        grid = readings[mark]
        for start, end in zip(starts[mark], [*starts[mark][1:], len(grid)], strict=False):
            tables.append(_table(where, grid, start, end, has_decimal_commas=mark == ";"))
        if not starts[mark] and any(map(any, grid)):
            passed_over.append(f"{where} has no column of {keys_are}, and is left out")
            widest = max([widest, *(list(filter(None, row)) for each in readings.values() for row in each)], key=len)
    if not tables:
        found = f"; its widest row is {some(widest, 12)}" if widest else ""
        raise LabelError(f"{path}: no heading row names a column of {keys_are} and one of values{found}")
    tables[0].notes.extend(passed_over)
    return tables


def _rank(grid: Grid, number: int, keys: Collection[str]) -> tuple[bool, bool, int]:
    """How much a row looks like a heading. A title has a vague key or few cells, and a row of data has digits."""
    row, below = grid[number], grid[number + 1 : number + ROWS_LOOKED_AT]
    used = {position for cells in below for position, cell in enumerate(cells) if cell}
    words = [position for position, cell in enumerate(row) if cell and not _NUMBER.fullmatch(cell)]
    clear = [position for position in words if tidy(row[position]) in keys and tidy(row[position]) not in VAGUE]
    is_clear = bool(clear) and not any(cell[-1:].isdigit() for cell in row[: clear[0]])
    return len(used) > 1, is_clear, -len(used - set(words))


def _heading_rows(grid: Grid, keys: Collection[str]) -> list[int]:
    """The row of the heading, and those of further tables under it."""
    rows = {number: row for number, row in enumerate(grid) if len(row) - row.count("") > 1}
    spellings = {cell for cell in set(chain(*rows.values())) if not cell.isdigit() and tidy(cell) in keys}
    keyed = {
        number: {(position, cell) for position, cell in enumerate(row) if cell in spellings}
        for number, row in rows.items()
        if not spellings.isdisjoint(row)
    }

    @cache
    def names_in(number: int) -> set[str]:
        return {tidy(cell) for cell in grid[number] if not cell.isdigit()} - {""}

    times, starts = Counter(chain(*keyed.values())), list(keyed)[:1]
    for number in list(keyed)[1:]:
        above = starts[-1]
        # BreedBase has the value `plot` in every row.
        own = keyed[number] - keyed[above]
        is_a_value = any(times[position, cell] > 1 and tidy(cell) not in VAGUE for position, cell in own)
        if len(names_in(number) & names_in(above)) > 1:
            starts.append(number)
        elif not is_a_value and _rank(grid, number, keys) >= _rank(grid, above, keys):
            starts = [number]  # what was above is a title
    return starts


def _table(where: str, grid: Grid, start: int, end: int, has_decimal_commas: bool) -> Table:
    written, rows, faults = grid[start], {}, []
    heading = [
        name if name and name not in written[:position] else f"{name or 'column'}_{position + 1}"
        for position, name in enumerate(written)
    ]
    for number, cells in enumerate(grid[start + 1 : end], start + 2):
        place = f"{where}, row {number}"
        if any(cells[len(heading) :]):
            faults.append(f"{place}: it has more cells than the heading; put quotes around a value with a comma")
        elif any(cells):
            rows[place] = dict(zip(heading, cells + [""] * len(heading), strict=False))
    if faults:
        raise LabelError(listing(faults))
    names = zip(heading, written, strict=True)
    used = {name: given for name, given in names if given or any(cells[name] for cells in rows.values())}
    rows = {place: {name: cells[name] for name in used} for place, cells in rows.items()}
    return Table(where, used, rows, has_decimal_commas)
