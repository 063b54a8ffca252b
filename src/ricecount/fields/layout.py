"""Whether a book and the outlines put each plot in the same row and column."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ricecount.fields.ids import in_natural_order
from ricecount.tables.headings import tidy
from ricecount.tables.table import MISSING

Cells = Mapping[str, str]

NUMBERING, ASSUMED = "numbering", "assumed serpentine"  # a field of a grid whose user did not say which way it runs
AXES = {
    prefix + name + ending: axis
    for name, axis in {"row": "row", "column": "column", "col": "column", "range": "range", "pass": "pass"}.items()
    for prefix in ("", "field", "plot")
    for ending in ("", "no", "num", "number", "id")
}


def misplaced(plots: Mapping[str, tuple[Cells, Cells]]) -> list[str]:
    """A fault for each plot whose cells in the outlines and in the book disagree. Each may count from any number."""
    ours, theirs = (_axes(name for pair in plots.values() for name in pair[side]) for side in (0, 1))
    if len(ours) < 2 or len(theirs) < 2:
        return []
    if len(shared := [axis for axis in ours if axis in theirs]) > 1:
        return _compare(plots, [ours[axis] for axis in shared[:2]], [theirs[axis] for axis in shared[:2]])
    # Beside a range, a row is what others call a column, or not: either may be meant.
    fields, columns = list(ours.values())[:2], list(theirs.values())[:2]
    return min(_compare(plots, fields, columns), _compare(plots, fields, columns[::-1]), key=len)


def row_and_column(names: Iterable[str]) -> tuple[str, str] | None:
    """The two headings. A range or a pass stands in for the one that is missing."""
    axes = _axes(names)
    pairs = (("row", "column"), ("range", "column"), ("row", "range"), ("range", "pass"), ("row", "pass"))
    return next(((axes[row], axes[column]) for row, column in pairs if row in axes and column in axes), None)


def places_of(plots: Sequence[Cells]) -> list[tuple[int, int] | None]:
    """Each plot's row and column as numbers, where it has both. Letters are numbered from 1."""
    names = row_and_column(name for cells in plots for name in cells) or ("", "")
    placed = {n: cells for n, cells in enumerate(plots) if all(cells.get(name, "") not in MISSING for name in names)}
    rows, columns = (_numbers([cells[name] for cells in placed.values()]) for name in names)
    places = dict(zip(placed, zip(rows, columns, strict=True), strict=True))
    return [places.get(number) for number in range(len(plots))]


def _numbers(cells: list[str]) -> list[int]:
    found = [re.fullmatch(r"(-?\d{1,6})([.,]0+)?", cell) for cell in cells]
    return [int(each[1]) for each in found if each] if all(found) else [rank + 1 for rank in _ranks(cells)]


def _axes(names: Iterable[str]) -> dict[str, str]:
    return {AXES[tidy(name)]: name for name in dict.fromkeys(names) if tidy(name) in AXES}


def _compare(plots: Mapping[str, tuple[Cells, Cells]], fields: list[str], columns: list[str]) -> list[str]:
    placed = {
        plot: (ours, theirs)
        for plot, (ours, theirs) in plots.items()
        if all(map(ours.get, fields)) and all(map(theirs.get, columns))
    }
    ranks = [
        zip(*(_ranks([pair[side][name] for pair in placed.values()]) for name in names), strict=True)
        for side, names in enumerate((fields, columns))
    ]
    return [
        f"plot {plot} is at {_place(ours, fields)} in the outlines, but at {_place(theirs, columns)} in the book"
        for (plot, (ours, theirs)), here, there in zip(placed.items(), *ranks, strict=True)
        if here != there
    ]


def _ranks(cells: list[str]) -> list[int]:
    keys = {cell: in_natural_order(cell) for cell in set(cells)}
    order = {key: rank for rank, key in enumerate(sorted(set(keys.values())))}
    return [order[keys[cell]] for cell in cells]


def _place(cells: Cells, names: list[str]) -> str:
    return ", ".join(f"{name} {cells[name]}" for name in names)
