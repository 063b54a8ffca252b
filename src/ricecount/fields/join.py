"""Gives each outline its id and its row of the book, or says why that is not certain."""

from collections import Counter
from dataclasses import dataclass, field

from ricecount.errors import FieldError, listing, some
from ricecount.fields.book import Book, Entry, as_one
from ricecount.fields.ids import Ids, id_columns, names_plots, whole_numbers
from ricecount.fields.layout import ASSUMED, NUMBERING, misplaced, row_and_column
from ricecount.fields.matches import Match, choose
from ricecount.fields.outlines import ORDER, Outlines
from ricecount.fields.rows import naming
from ricecount.tables.headings import tidy


@dataclass(frozen=True)
class Join:
    id_field: str
    entries: dict[str, Entry] = field(default_factory=dict)  # by id
    notes: list[str] = field(default_factory=list)


def name_plots(outlines: Outlines) -> Join:
    """Without a book, the most usual field names them."""
    name = outlines.id_fields[0] if outlines.id_fields else None
    if name is None:
        raise FieldError(
            f"{outlines.path}: say which field holds the plot ids with --plot-column; "
            f"it has {', '.join(outlines.fields)}, and `{ORDER}` numbers the plots from 1"
        )
    _check_ids(outlines, name)
    is_plain = outlines.given or id_columns(outlines.fields) == [name]
    return Join(name, notes=[] if is_plain else [outlines.advice(name)])


def join(outlines: Outlines, book: Book, check_layout: bool = True) -> Join:
    if not book.id_columns:
        raise FieldError(
            f"{book.path}: say which column holds the plot ids with --book-column: {some(book.columns, 12)}"
        )
    match = choose(_matches(outlines, book), f"the plots of {outlines.path}")
    name, column = (match.field or "", match.column) if match else (name_plots(outlines).id_field, book.id_columns[0])
    ids, written, advice = outlines.values(name), book.values(column), f"{outlines.advice(name)}\n{book.advice(column)}"
    if not match:
        listed = some(list(filter(None, written)))
        raise FieldError(f"no id in {book.path} ({listed}) is in {outlines.path} ({some(ids)})\n{advice}")
    _check_ids(outlines, name)
    if faults := book.clashes(match.rows, column):
        raise FieldError(f"{listing(faults)}\nA book needs one row for each plot. {book.advice(column)}")
    doubts = _doubts(outlines, book, match)
    if unsettled := [doubt for doubt, is_settled in doubts if not is_settled]:
        raise FieldError(f"{unsettled[0]}\n{advice}\nIf this join is right, confirm it with {match.options}")

    entries = {plot: as_one(rows, [column]) for plot, rows in book.grouped(match.rows).items()}
    cells = dict(zip(ids, outlines.attributes(without=name), strict=True))
    both = {plot: (cells[plot], entries[plot].cells) for plot in ids if plot in entries}
    if check_layout and ASSUMED in outlines.fields.get(NUMBERING, ()) and not row_and_column(book.columns):
        raise FieldError(
            f"{outlines.path} numbers every second row backwards, which nobody chose, and {book.path} has no rows and "
            "columns to check that by. If the book runs straight, half of the plots would get the wrong variety. Lay "
            "the grid again with --serpentine or --no-serpentine, or if it is right, add --no-check-layout"
        )
    if check_layout and (faults := misplaced(both)):
        raise FieldError(
            f"{listing(faults, 5)}\n{advice}\nThe plots may be numbered along another path, as with `ricecount plots "
            "--no-serpentine`; its --book takes the ids from the book. If the two files only count rows and columns "
            "differently, add --no-check-layout"
        )
    notes = [doubt for doubt, _ in doubts] + book.notes + book.unnamed(column)
    if len(outlines.id_fields) > 1 or len(book.id_columns) > 1 or match.clarity < 2:
        notes.append(f"`{name}` of {outlines.path} is joined with `{column}` of {book.path}")
    notes += naming("plots that are not in the field book", [plot for plot in ids if plot not in entries])
    strays = dict.fromkeys(text for text, plot in zip(written, match.rows, strict=True) if text and not plot)
    return Join(name, entries, notes + naming("field book ids that are not among the plots", list(strays)))


def _check_ids(outlines: Outlines, name: str) -> None:
    ids = outlines.values(name)
    faults = [f"{times} plots have the id {plot!r}" for plot, times in Counter(ids).items() if plot and times > 1]
    faults += [f"feature {number} has no {name}" for number, plot in enumerate(ids, 1) if not plot]
    if faults:
        raise FieldError(f"{outlines.path}: {listing(faults)}\n{outlines.advice(name)}")


def _matches(outlines: Outlines, book: Book) -> list[Match]:
    """Columns that are headed as ids are tried with each other, and with any column that could hold ids."""
    other_fields = [] if outlines.given else [n for n in outlines.filled if _are_distinct(outlines.values(n))]
    other_columns = [] if book.given else [n for n in book.columns if _are_distinct(book.values(n))]
    fields, columns = dict.fromkeys(outlines.id_fields + other_fields), dict.fromkeys(book.id_columns + other_columns)
    matches = []
    for name in fields:
        ids, is_id = outlines.values(name), name in outlines.id_fields
        known, is_unique = Ids(ids), len(set(ids) - {""}) == len(ids)
        for column in columns if is_id else book.id_columns:
            rows = list(map(known.find, book.values(column)))
            if found := set(rows) - {None}:
                are_ids = is_id and column in book.id_columns
                clarity = names_plots(name) + names_plots(column) if are_ids else -1
                things = [plot if plot in found else None for plot in ids]
                matches.append(Match(column, name, things, rows, clarity, is_unique and not book.clashes(rows, column)))
    alike = {tidy(match.column): match.size for match in matches if tidy(match.column) == tidy(match.field or "")}
    headed = [match for match in matches if match.clarity >= 0]
    has_clear_field = any(names_plots(match.field or "") for match in headed)
    has_clear_column = any(names_plots(match.column) for match in headed)

    def is_accident(match: Match) -> bool:
        """Where a file's column of plots matches, its entries' or rows' numbers are no rival."""
        is_beside_plots = has_clear_column if match.field in outlines.id_fields else has_clear_field
        return match.clarity < 0 and is_beside_plots and bool(whole_numbers(filter(None, match.rows)))

    return [match for match in matches if not is_accident(match) and not _is_crossed(match, alike)]


def _are_distinct(values: list[str]) -> bool:
    filled = list(filter(None, values))
    return len(set(filled)) > 0.9 * len(filled) > 0


def _is_crossed(match: Match, alike: dict[str, int]) -> bool:
    """Whether each of its two columns matches its namesake in the other file as well."""
    names = {tidy(match.column), tidy(match.field or "")}
    return len(names) == 2 and all(alike.get(name, 0) >= match.size for name in names)


def _doubts(outlines: Outlines, book: Book, match: Match) -> list[tuple[str, bool]]:
    """Why the ids may match by accident, each with whether the user has named the column in doubt."""
    name, doubts = match.field or "", []
    ids, written = outlines.values(name), book.values(match.column)
    ours, theirs = whole_numbers(ids), whole_numbers(written)
    sides = (
        (f"`{name}` of {outlines.path}", name, ours, theirs, outlines.id_fields, bool(outlines.given)),
        (f"`{match.column}` of {book.path}", match.column, theirs, ours, book.id_columns, bool(book.given)),
    )
    for title, column, own, other, candidates, is_given in sides:
        gain = len({number + 1 for number in own} & other) - len(own & other)
        is_second_choice = column not in candidates or any(map(names_plots, candidates))
        if 0 in own - other and other and (gain > 0 or (gain == 0 and not names_plots(column))):
            shifted = "counts from 0 and the other file from 1, so each plot may get its neighbour's row"
            doubts.append((f"{title} looks like a row number: it {shifted}", is_given))
        elif own and not (is_given or names_plots(column)) and is_second_choice:
            doubts.append((f"only {title} matches, and it may number something other than the plots", False))
    if outlines.is_row_number(name) and not outlines.given:
        doubts.append((f"{outlines.path} has no ids, only row numbers, which need not be in the book's order", False))
    if match.size < min(len(ids), len(set(written) - {""})) / 2:
        few = f"only {match.size} of the {len(ids)} plots are in {book.path}, so the ids may match by accident"
        doubts.append((few, bool(outlines.given and book.given)))
    return doubts
