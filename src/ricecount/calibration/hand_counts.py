"""A table of counts made by hand: of photos, of plots, or of quadrats in either."""

import re
from collections.abc import Collection
from datetime import date
from pathlib import Path

from pydantic import Field

from ricecount.calibration.stored import Stored
from ricecount.counting.options import Corners, Options
from ricecount.errors import LabelError, RicecountError, listing, some
from ricecount.fields.ids import ID_COLUMNS, Ids, id_columns, names_plots
from ricecount.fields.regions import area_column, region_and_area
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.sheet import (
    FILE_COLUMNS,
    PHOTO_COLUMNS,
    choose_column,
    is_headed_as,
    naming_column,
    parse_count,
    photo_column,
    photo_named,
    unused_columns,
)
from ricecount.settings import Settings
from ricecount.tables.dates import DATE_COLUMNS, date_in_cell
from ricecount.tables.headings import tidy
from ricecount.tables.long import widened
from ricecount.tables.table import MISSING, Table, find_tables

COUNT_COLUMNS = (
    *("count", "counts", "manual", "manual count", "hand count", "true count", "heads", "head count"),
    *("panicles", "panicle count", "panicle number", "number of panicles", "no of panicles", "n panicles"),
    *("field count", "ground count"),
)
_DENSITY = re.compile(r"(.*?)(?:per)?(?:m2|sqm|squaremet(?:re|er))")
_OTHER_DENSITY = re.compile(r"per(ha|hectare|mu|acre|hill|plant|m|met(re|er)|(sq)?ft2?|cm2)$|\dm2$")
DATED_BY = (*DATE_COLUMNS, "date", "countdate", "datecounted")
MOST_DAYS_APART = 3  # between a count and its flight
YES, NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")
# Beside these, `count` and `per_m2` are ricecount's own, or the portal's.
OUR_COLUMNS = ({"modelcount"}, {"model", "scale"}, {"model", "perm2"})


class HandCount(Settings):
    place: str
    file: str | None
    plot: str | None
    count: float
    area_m2: float | None  # of its quadrat
    region: Corners | str | None  # of its quadrat in the photo
    date: str | None = None  # of the flight that a plot's count goes with


class HandCounts(Stored):
    counts: list[HandCount] = Field([])


def find_count_tables(path: Path) -> list[Table]:
    return [widened(table) for table in find_tables(path, (*PHOTO_COLUMNS, *ID_COLUMNS), "photos or plots")]


def plot_columns(table: Table) -> list[str]:
    """None where the rows are of photos. A mosaic's name beside its plots only says which flight is meant."""
    files, plots = table.named(FILE_COLUMNS), [name for name in id_columns(table.heading) if tidy(name) != "name"]
    if not files:
        return plots
    pairs = {(cells[files[0]], cells[plot]) for cells in table.rows.values() for plot in plots[:1] if names_plots(plot)}
    return plots if len(pairs) > len({file for file, _ in pairs if file}) else []


def read_hand_counts(
    path: Path,
    files: Collection[str],
    plots: Collection[str],
    column: str | None,
    notes: list[str],
    flights: Collection[str] = (),
) -> list[HandCount]:
    """`files` are the pictures' paths within their folder, and `flights` their dates. Unused cells get `notes`."""
    index, ids, found, faults = PhotoIndex(files), Ids(plots), list[HandCount](), list[str]()
    for table in find_count_tables(path):
        by_plot, by_photo = plot_columns(table), table.named(FILE_COLUMNS)
        if by_plot and not plots:
            raise LabelError(f"{table.where} is by plot, and the results have none: count with --plots or --book")
        by_photo = by_photo if by_plot else table.named(PHOTO_COLUMNS)
        photo = photo_column(by_photo, table.rows, index) if by_photo else ""
        plot = naming_column(by_plot, table.rows, ids.find, "plots") if by_plot else ""
        chosen, (area, factor) = _count_column(table, [photo, plot], column), area_column(table)
        region, rows = "" if plot else next(iter(table.named(["region"])), ""), _checked_rows(table, chosen, notes)
        dated = next(iter(table.named(DATED_BY)), "") if plot and len(flights) > 1 else ""
        is_density = bool(_DENSITY.fullmatch(tidy(table.heading[chosen])))
        used = [photo, plot, dated, chosen, region, "" if is_density else area, *table.named(["checked"])]
        remarks = table.notes + ([] if column else unused_columns(table, list(filter(None, used))))
        notes += [remark for remark in remarks if remark not in notes]
        for place, cells in rows.items():
            try:
                name, known = photo_named(cells.get(photo, ""), index), ids.find(cells.get(plot, ""))
                if plot and not known:
                    raise LabelError(f"there is no plot {cells[plot]!r}; the plots are {some(list(plots))}")
                if not (plot or name):
                    raise LabelError(f"there is no photo {cells[photo]!r}")
                ground = Options.of(**region_and_area(cells.get(region, ""), cells.get(area, ""), factor))
                count, area_m2 = parse_count(cells[chosen], chosen), 1 if is_density else ground.area_m2
                where = {"file": name, "plot": known, "date": _flight_near(cells.get(dated, ""), dated, flights)}
                found.append(HandCount(place=place, count=count, area_m2=area_m2, region=ground.region, **where))
            except RicecountError as error:
                faults.append(f"{place}: {error}")
    if faults or not found:
        raise LabelError(listing(faults or [f"{path}: no photo or plot has a count"]))
    return _without_repeats(found)


def _flight_near(cell: str, column: str, flights: Collection[str]) -> str | None:
    """The flights settle whether the day or the month comes first."""
    if not (written := date_in_cell(cell, column)):
        return None
    gaps = (min((abs(day - date.fromisoformat(each)), each) for each in flights) for day in written.days.values())
    near = sorted({flight for gap, flight in gaps if gap.days <= MOST_DAYS_APART})
    if len(near) > 1:
        raise LabelError(
            f"the date {cell} is ambiguous, as there are flights on {' and '.join(near)}: write it like those"
        )
    if not near:
        raise LabelError(
            f"no flight is within {MOST_DAYS_APART} days of {cell}: give the date of the one to compare with"
        )
    return near[0]


def _is_ours(table: Table, column: str) -> bool:
    headings = set(map(tidy, table.heading.values()))
    is_written = re.fullmatch(r"(model)?count|perm2|(calibrated|withhidden).*", tidy(table.heading[column]))
    return bool(is_written) and any(ours <= headings for ours in OUR_COLUMNS)


def _count_column(table: Table, keys: list[str], column: str | None) -> str:
    def is_usual(heading: str) -> bool:
        density = _DENSITY.fullmatch(tidy(heading))
        return is_headed_as(heading, COUNT_COLUMNS) or bool(density and is_headed_as(density[1], COUNT_COLUMNS))

    others = [name for name in table.heading if name not in keys]
    added = [name for name in others if not _is_ours(table, name)]
    is_added = not column and any(is_usual(table.heading[name]) for name in added)
    chosen = choose_column(table, added if is_added else others, column, is_usual)
    if _OTHER_DENSITY.search(tidy(table.heading[chosen])):
        raise LabelError(f"{table.where}: the unit of {chosen} is not known; give counts with their area_m2, or per m2")
    return chosen


def _checked_rows(table: Table, chosen: str, notes: list[str]) -> dict[str, dict[str, str]]:
    """Those with a count. A model's own would only prove it right."""
    rows = {place: cells for place, cells in table.rows.items() if cells[chosen] not in MISSING}
    if not (columns := table.named(["checked"])):
        if _is_ours(table, chosen):
            raise LabelError(
                f"{table.where}: `{chosen}` holds a model's counts. Put yours into a column `hand count`, "
                "or add a column `checked`, with yes where a person checked the whole count"
            )
        return rows
    marks = {place: cells[columns[0]] for place, cells in rows.items()}
    if odd := [place for place, mark in marks.items() if mark.casefold() not in YES + NO and mark not in MISSING]:
        raise LabelError(listing([f"{place}: {columns[0]} is {marks[place]!r}; write yes or no" for place in odd]))
    checked = {place: cells for place, cells in rows.items() if marks[place].casefold() in YES}
    if not checked and rows:
        raise LabelError(f"{table.where}: no row has yes in the column {columns[0]}")
    if len(checked) < len(rows):
        notes.append(f"{table.where}: {len(rows) - len(checked)} rows that nobody checked are left out")
    return checked


def _without_repeats(counts: list[HandCount]) -> list[HandCount]:
    """Only quadrats can be several to a photo or plot."""
    kept, first, faults = [], dict[tuple[object, ...], HandCount](), []
    for count in counts:
        other = first.setdefault((count.file, count.plot, count.region, count.date), count)
        if other is count or (count.area_m2 and other.area_m2):
            kept.append(count)
        elif (other.count, other.area_m2) != (count.count, count.area_m2):
            what = f"plot {count.plot}" if count.plot else count.file
            faults.append(f"{count.place}: {what} has another value in {other.place}; give quadrats their area_m2")
    if faults:
        raise LabelError(listing(faults))
    return kept
