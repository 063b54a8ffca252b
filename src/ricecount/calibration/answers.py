"""What people counted in the squares: numbers typed into the table, and points from a labelling tool."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ricecount.calibration.draws import Square
from ricecount.calibration.pictures import check_within, place_in_picture
from ricecount.errors import ImageError, LabelError, listing
from ricecount.fields.ids import Ids
from ricecount.images.find import find_files
from ricecount.labels.files import read_label_files
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.rows import Annotation
from ricecount.labels.sheet import parse_count
from ricecount.labels.source import SourcePhoto
from ricecount.labels.unread import describe_unread
from ricecount.results.table import spreadsheet
from ricecount.tables.headings import tidy
from ricecount.tables.table import MISSING, find_tables

SQUARES, WORKBOOK = "squares.csv", "squares.xlsx"
CORNERS = ("x1", "y1", "x2", "y2")
COLUMNS = ("square", "file", *CORNERS, "count")


@dataclass(frozen=True)
class Answer:
    count: int
    place: str
    is_clicked: bool


def read_answers(folder: Path, squares: Sequence[Square], notes: list[str]) -> dict[str, Answer]:
    """By the square's name. All faults are raised at once."""
    answers, rows, faults = dict[str, Answer](), dict[str, str](), list[str]()

    def add(square: Square, answer: Answer) -> None:
        if (other := answers.get(square.name, answer)).count != answer.count:
            raise LabelError(f"{square.name} has {answer.count} panicles here, and {other.count} in {other.place}")
        answers[square.name] = answer

    for place, square, cells in _rows([folder / SQUARES, folder / WORKBOOK], squares, faults):
        rows.setdefault(square.name, f" ({place})")
        try:
            if cells["count"] not in MISSING:
                add(square, Answer(_typed(cells, square), place, is_clicked=False))
        except LabelError as error:
            faults.append(f"{place}: {error}")
    for square, annotation, name in _annotations(folder, squares, faults, notes):
        try:
            add(square, Answer(_clicked(folder, square, annotation, name), name, is_clicked=True))
        except (ImageError, LabelError) as error:
            faults.append(f"{square.name}{rows.get(square.name, '')}: {error}")
    if faults:
        raise LabelError(listing(faults))
    return answers


def write_table(folder: Path, squares: Sequence[Square], target: Path) -> None:
    """A row for each square. What people wrote into the table stays, also in columns of their own."""
    faults, rows = list[str](), {square.name: dict[str, object]() for square in squares}
    for place, square, cells in _rows([folder / SQUARES], squares, faults):
        if rows[square.name]:
            faults.append(f"{place}: {square.name} has another row further up")
        rows[square.name] = dict(cells)
    if faults:
        raise LabelError(listing(faults))
    columns = list(dict.fromkeys([*COLUMNS, *(name for cells in rows.values() for name in cells)]))
    with spreadsheet(target, columns) as add_row:
        for square in squares:
            fixed = dict(zip(COLUMNS, [square.name, square.file, *square.box], strict=False))
            add_row(map((rows[square.name] | fixed).get, columns))


def _rows(
    paths: Sequence[Path], squares: Sequence[Square], faults: list[str]
) -> Iterator[tuple[str, Square, dict[str, str]]]:
    by_name = {square.name: square for square in squares}
    ids = Ids(by_name)
    for table in (table for path in paths if path.exists() for table in find_tables(path, ["square"], "squares")):
        if len(table.named(["count"])) != 1 or len(table.named(["square"])) != 1:
            raise LabelError(f"{table.where} needs one column `square` and one `count`: {', '.join(table.heading)}")
        for place, written in table.rows.items():
            cells = {tidy(name) if tidy(name) in COLUMNS else name: cell for name, cell in written.items()}
            if name := ids.find(cells["square"]):
                yield place, by_name[name], cells
            else:
                faults.append(f"{place}: no square {cells['square']!r} was drawn")


def _typed(cells: dict[str, str], square: Square) -> int:
    for corner, value in zip(CORNERS, square.box, strict=True):
        # A column that was sorted alone would give each count to another square.
        if (cell := cells.get(corner, "")) not in MISSING and parse_count(cell, corner) != value:
            raise LabelError(f"{square.name} was drawn with {corner} {value}, not {cell}")
    if not (count := parse_count(cells["count"], square.name)).is_integer():
        raise LabelError(f"{cells['count']!r} is no whole number; a panicle belongs to the square with its centre")
    return int(count)


def _annotations(
    folder: Path, squares: Sequence[Square], faults: list[str], notes: list[str]
) -> Iterator[tuple[Square, Annotation, str]]:
    pictures = {f"{square.name}.jpg": square for square in squares}
    files = {path.relative_to(folder).as_posix(): path for path in find_files(folder)}
    read = read_label_files(folder, files, index := PhotoIndex(pictures))
    annotations = [annotation for some in read.by_format.values() for annotation in some]
    faults += read.unreadable.values()
    used = {*read.unreadable, *(annotation.file for annotation in annotations)}
    unread = (describe_unread(name, path) for name, path in files.items() if path not in used)
    notes += [f"not read as points: {text}" for text in unread if text]
    for annotation in annotations:
        name, picture = annotation.file.relative_to(folder).as_posix(), annotation.image or annotation.file.stem
        if not (found := index.find(picture)):
            faults.append(f"{name}: {picture!r} is not the picture of a square")
        elif not annotation.is_only_listed:  # CVAT also lists pictures that nobody opened
            yield pictures[found[0]], annotation, name


def _clicked(folder: Path, square: Square, annotation: Annotation, name: str) -> int:
    if len(kinds := sorted({row.category for row in annotation.rows})) > 1:
        raise LabelError(f"{name} has marks of several kinds ({', '.join(kinds)}): keep only those on panicles")
    picture = f"{square.name}.jpg"
    marks = SourcePhoto(picture, folder / picture, annotation.as_one_class(), name).open()[1]
    check_within(marks, place_in_picture(square), name)
    return len(marks)
