"""The rows of plots.csv."""

from collections.abc import Iterable, Mapping
from typing import Any

from ricecount.counting.flags import MEANINGS, Flag
from ricecount.counting.result import rounded
from ricecount.fields.book import Entry

Row = dict[str, Any]

LEAST_TO_COMPARE = 0.5  # of a plot: less is mostly its edge, where panicles stand thicker, and much of it chance
TONNES_A_HECTARE = 0.01  # of one gram a square metre


def factor(row: Row, name: str) -> float:
    """`covered` or `photos`: 1 in a row that has none, or only a book's column of that name."""
    return cell if isinstance(cell := row.get(name), int | float) else 1


def is_covered(row: Row) -> bool:
    """Whether enough of the plot was counted to compare it with others."""
    return row["count"] is not None and factor(row, "covered") >= LEAST_TO_COMPARE


def flag_cell(flags: Iterable[Flag] | None) -> str:
    """As every table and map has them: each once, and always in one order."""
    given = set(flags or ())
    return " ".join(flag for flag in MEANINGS if flag in given)


def extended(row: Row, cells: Mapping[str, str], prefix: str) -> Row:
    """A column whose name is taken gets the prefix. GeoPackage ignores case."""
    taken = {name.casefold() for name in row}
    row = dict(row)
    for name, cell in cells.items():
        while name.casefold() in taken:
            name = prefix + name
        row[name] = cell
        taken.add(name.casefold())
    return row


def split(row: Row) -> tuple[Row, Row]:
    """ricecount's own columns; and those of the book and the outlines, which are the text after the flags."""
    cells = list(row.items())
    others = {name: cell for name, cell in cells[list(row).index("flags") + 1 :] if isinstance(cell, str)}
    return {name: cell for name, cell in cells if name not in others}, others


def with_entry(row: Row, entry: Entry | None, gives_yield: bool) -> Row:
    if gives_yield:
        mass, density = entry and entry.grams_a_panicle, row["per_m2"]
        known = isinstance(mass, float) and density is not None
        row = row | {"estimated_yield_t_ha": rounded(density * mass * TONNES_A_HECTARE) if known else None}
    return extended(row, entry.cells, "book_") if entry else row


def naming(what: str, names: list[str]) -> list[str]:
    """A note that lists these names, if there are any."""
    return [f"{what}: {', '.join(names)}"] if names else []


def columns_of(rows: list[Row]) -> list[str]:
    """In the order of their first use, but with the flags last."""
    return sorted(dict.fromkeys(name for row in rows for name in row), key=lambda name: name == "flags")
