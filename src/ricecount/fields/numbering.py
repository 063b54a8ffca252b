"""Which plot stands in which row and column of a grid: as a book says, or numbered along a path."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from ricecount.errors import FieldError, some
from ricecount.fields.book import Book, as_one
from ricecount.fields.design import Design, Role
from ricecount.fields.ids import in_natural_order
from ricecount.fields.layout import ASSUMED, NUMBERING, places_of, row_and_column

MOST_PLOTS = 100_000
BLOCK_ROLES: tuple[Role, ...] = ("block", "replicate", "site", "treatment")


@dataclass(frozen=True)
class GridPlot:
    place: tuple[int, int]  # its row and column within its block, from 0
    fields: dict[str, str | int]  # as they are written
    variety: str = ""


@dataclass(frozen=True)
class Block:
    rows: int
    columns: int
    plots: list[GridPlot]


def numbered(
    blocks: int, rows: Sequence[int], columns: Sequence[int], serpentine: bool | None, first: int
) -> list[Block]:
    """Numbers go on from one block to the next."""
    sizes = list(zip(_for_each(blocks, rows, "--rows"), _for_each(blocks, columns, "--columns"), strict=True))
    if not all(down and across for down, across in sizes):
        raise FieldError("give --rows and --columns, or a --book that has each plot's row and column")
    if (total := sum(down * across for down, across in sizes)) > MOST_PLOTS:
        raise FieldError(f"{total} plots is over the limit of {MOST_PLOTS}")
    is_assumed, laid = serpentine is None and any(min(size) > 1 for size in sizes), []
    for number, (down, across) in enumerate(sizes, 1):
        plots = []
        for plot, (row, step) in enumerate(product(range(down), range(across)), first):
            column = across - 1 - step if serpentine is not False and row % 2 else step
            fields: dict[str, str | int] = {"plot": plot, "row": row + 1, "column": column + 1}
            fields |= ({"block": number} if blocks > 1 else {}) | ({NUMBERING: ASSUMED} if is_assumed else {})
            plots.append(GridPlot((row, column), fields))
        laid.append(Block(down, across, plots))
        first += len(plots)
    return laid


def from_book(book: Book, design: Design, blocks: int, rows: Sequence[int], columns: Sequence[int]) -> list[Block]:
    """A block reaches from its lowest row and column to its highest, unless `rows` and `columns` say otherwise."""
    if not (book.id_columns and row_and_column(book.columns)):
        raise FieldError(
            f"{book.path} needs columns of each plot's id, row and column (or range); it has {some(book.columns, 12)}"
        )
    column, roles = book.id_columns[0], design.columns(book.columns)
    if faults := book.clashes(book.values(column), column):
        raise FieldError(f"{faults[0]}\n{book.advice(column)}")
    cells = {plot: as_one(entries, []).cells for plot, entries in book.grouped(book.values(column)).items()}
    places = {plot: place for plot, place in zip(cells, places_of(list(cells.values())), strict=True) if place}
    if unplaced := [plot for plot in cells if plot not in places]:
        raise FieldError(f"{book.path}: these plots have no row or no column: {some(unplaced)}")
    laid, sizes = [], zip(_for_each(blocks, rows, "--rows"), _for_each(blocks, columns, "--columns"), strict=True)
    for own, size in zip(_blocks_of(book, cells, roles, blocks), sizes, strict=True):
        holders = dict[tuple[int, int], str]()
        for plot in own:
            if (other := holders.setdefault(places[plot], plot)) != plot:
                raise FieldError(
                    f"{book.path}: plots {other} and {plot} have the same row and column. "
                    "If they are in different blocks, give --corners for each block"
                )
        (top, down), (left, across) = (
            _extent([place[axis] for place in holders], size[axis], name)
            for axis, name in enumerate(("rows", "columns"))
        )
        plots = [
            GridPlot(
                (r - top, c - left), {"plot": p, "row": r, "column": c}, cells[p].get(roles.get("variety", ""), "")
            )
            for (r, c), p in holders.items()
        ]
        laid.append(Block(down, across, plots))
    return laid


def _blocks_of(book: Book, cells: dict[str, dict[str, str]], roles: dict[Role, str], blocks: int) -> list[list[str]]:
    """The plots of each, in the order of the blocks' names."""
    if blocks == 1:
        return [list(cells)]
    for name in (roles[role] for role in BLOCK_ROLES if role in roles):
        names = sorted({each.get(name, "") for each in cells.values()}, key=in_natural_order)
        if len(names) == blocks:
            return [[plot for plot, each in cells.items() if each.get(name, "") == block] for block in names]
    raise FieldError(
        f"there are corners for {blocks} blocks, and no column of blocks or replicates in {book.path} has "
        f"{blocks} values: name one with --block-column"
    )


def _extent(numbers: list[int], given: int, name: str) -> tuple[int, int]:
    """The first number, and how many there are. A book may leave out the border's."""
    low, high = min(numbers), max(numbers)
    if given in (0, high - low + 1):
        return low, high - low + 1
    if low < 1 or high > given:
        raise FieldError(f"the book has {name} {low} to {high}, which do not fit --{name} {given}")
    return 1, given


def _for_each(blocks: int, given: Sequence[int], option: str) -> Sequence[int]:
    """0 where none is given."""
    if len(given) not in (0, 1, blocks):
        raise FieldError(f"give {option} once, or once for each --corners")
    return given if len(given) == blocks else [given[0] if given else 0] * blocks
