"""A table that gives each photo its own region, such as the quadrat that it shows."""

from collections.abc import Sequence
from pathlib import Path

from ricecount.counting.options import Options
from ricecount.errors import FieldError, RicecountError, listing
from ricecount.fields.rows import naming
from ricecount.images.find import short_names
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.sheet import PHOTO_COLUMNS, find_photo_tables, photo_column, photo_named, unused_columns
from ricecount.tables.headings import unit_after
from ricecount.tables.table import MISSING, Table

AREA = "(quadrat|region|plot)?area"
SQUARE_METRES = {"": 1, "m2": 1, "sqm": 1, "cm2": 1e-4, "sqcm": 1e-4, "ft2": 0.3048**2, "sqft": 0.3048**2, "ha": 1e4}


def read_regions(path: Path, photos: Sequence[Path], common: Options) -> tuple[list[Options], list[str]]:
    """Each photo's options, and notes. Every photo needs a row, or its guard rows would be counted unnoticed."""
    names = [name.as_posix() for name in short_names(photos).values()]
    index, own, faults, notes, strays = PhotoIndex(names), dict[str, Options](), list[str](), [], []
    for table in find_photo_tables(path):
        key = photo_column(table.named(PHOTO_COLUMNS), table.rows, index)
        regions, (area, factor) = table.named(["region"]), area_column(table)
        if len(regions) != 1:
            raise FieldError(f"{table.where} needs one column `region`; it has {', '.join(table.heading)}")
        notes += table.notes + unused_columns(table, [key, *regions, *filter(None, [area])])
        for place, cells in table.rows.items():
            try:
                options = Options.of(**dict(common) | region_and_area(cells[regions[0]], cells.get(area, ""), factor))
                if not (name := photo_named(cells[key], index)):
                    strays.append(cells[key] or place)
                elif own.setdefault(name, options) != options:
                    faults.append(f"{place}: {name} has another region further up")
            except RicecountError as error:
                faults.append(f"{place}: {error}")
    if faults := faults or [f"{path} has no row for {name}" for name in names if name not in own]:
        raise FieldError(listing(faults))
    return [own[name] for name in names], list(dict.fromkeys(notes)) + naming(f"rows of {path} without a photo", strays)


def area_column(table: Table) -> tuple[str, float]:
    """Its name if there is one, and the square metres in its unit."""
    units = {name: unit for name, given in table.heading.items() if (unit := unit_after(AREA, given)) is not None}
    if len(units) > 1:
        raise FieldError(f"{table.where} has several columns of areas: {', '.join(units)}; rename all but one")
    name, unit = next(iter(units.items()), ("", ""))
    if unit not in SQUARE_METRES:
        raise FieldError(f"{table.where}: the unit of {name} is not known; give the areas in m2, cm2, ft2 or ha")
    return name, SQUARE_METRES[unit]


def region_and_area(region: str, area: str, factor: float) -> dict[str, str | float]:
    """A row's cells as `Options`, where they are filled."""
    cells = {"region": region, "area_m2": area.replace(",", ".")}
    given = {name: cell for name, cell in cells.items() if cell not in MISSING}
    try:
        return {name: float(cell) * factor if name == "area_m2" else cell for name, cell in given.items()}
    except ValueError:
        raise FieldError(f"the area is {given['area_m2']!r}; write only the number") from None
