"""Whether a book and the outlines put each plot in the same row and column."""

from collections.abc import Iterable, Mapping

from ricecount.fields.ids import plain
from ricecount.tables.headings import tidy

Cells = Mapping[str, str]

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
    """Shorter first, so that 9 comes before 10, and Z before AA."""
    spelled = {cell: plain(cell) for cell in set(cells)}
    order = {text: rank for rank, text in enumerate(sorted(set(spelled.values()), key=lambda t: (len(t), t)))}
    return [order[spelled[cell]] for cell in cells]


def _place(cells: Cells, names: list[str]) -> str:
    return ", ".join(f"{name} {cells[name]}" for name in names)
