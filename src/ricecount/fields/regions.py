"""A table that gives each photo its own region, such as the quadrat that it shows."""

from collections.abc import Sequence
from pathlib import Path

from ricecount.counting.options import Options
from ricecount.errors import FieldError, RicecountError, listing
from ricecount.images.find import short_names
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.sheet import PHOTO_COLUMNS, find_tables, photo_named


def read_regions(path: Path, photos: Sequence[Path], common: Options) -> list[Options]:
    """Each photo's options. Every photo needs a row, or its guard rows would be counted unnoticed."""
    names = [name.as_posix() for name in short_names(photos).values()]
    index, own, faults = PhotoIndex(names), dict[str, Options](), list[str]()
    for table in find_tables(path, PHOTO_COLUMNS, "photos (file, image or photo)", faults):
        key, region, area = table.find(PHOTO_COLUMNS) or 0, table.find(["region"]), table.find(["area m2", "area"])
        if region is None:
            raise FieldError(f"{table.where} has no column `region`")
        for place, cells in table.rows.items():
            given = {"region": cells[region], "area_m2": "" if area is None else cells[area].replace(",", ".")}
            try:
                options = Options.of(**dict(common) | {name: cell for name, cell in given.items() if cell})
                if (name := photo_named(cells[key], index)) and own.setdefault(name, options) != options:
                    faults.append(f"{place}: {name} has another region further up")
            except RicecountError as error:
                faults.append(f"{place}: {error}")
    if faults := faults or [f"{path} has no row for {name}" for name in names if name not in own]:
        raise FieldError(listing(faults))
    return [own[name] for name in names]
