"""The dated pictures that a folder holds, which stay in its tables when another flight is added."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ricecount.counting.options import Options
from ricecount.errors import SettingError
from ricecount.images.find import place_of
from ricecount.trial.folder import Folder
from ricecount.trial.records import FORMAT, Record, check_format, write_whole

if TYPE_CHECKING:
    from ricecount.images.mosaic import Mosaic

FLIGHTS = ".ricecount-flights"
SHARED_SETTINGS = ("model", "min_score")  # a season's counts must be made alike; heights and regions may differ
_FORGET = "--no-earlier-flights"


@dataclass(frozen=True)
class Flown:
    name: str  # in the folder
    path: Path
    date: str
    options: Options
    footprint: list[Any] | None  # of a georeferenced mosaic, as from `footprint_of`

    def absent_mosaic(self) -> Mosaic:
        """It can be placed on the ground, and raises `ImageError` if its pixels are read."""
        from affine import Affine
        from pyproj import CRS

        from ricecount.images.georeference import Georeference
        from ricecount.images.mosaic import Mosaic

        assert self.footprint
        width, height, crs, transform, pixel_m2 = self.footprint
        place = Georeference(CRS(crs), Affine(*transform), pixel_m2)
        unread: dict[str, Any] = {"bands": (), "alpha": None, "nodata": None, "borders": frozenset(), "has_mask": False}
        unread |= {"white": 0, "block_width": 0, "overviews": ()}
        return Mosaic(self.path, width, height, transform=place.transform, georeference=place, **unread)


def footprint_of(mosaic: Mosaic | None) -> list[Any] | None:
    if not (mosaic and (place := mosaic.georeference)):
        return None
    return [mosaic.width, mosaic.height, place.crs.to_wkt(), place.transform[:6], place.pixel_m2]


class Earlier:
    def __init__(self, folder: Folder, settings: Mapping[str, Any], is_wanted: bool) -> None:
        """`settings` are those of the run that adds to them."""
        self._folder, self._settings, self._is_wanted = folder, settings, is_wanted
        self._stored, self._here = self._read(), str(place_of(folder.root))

    def beside(self, paths: Sequence[Path], dates: Mapping[Path, str | None]) -> list[Flown]:
        """Those that stay beside these pictures. A run stands for its dates, and for all that is in its `paths`."""
        if not (self._is_wanted and self._stored and any(dates.values())):
            return []
        named = {place_of(path) for path in paths}
        is_named = cache(lambda folder: not named.isdisjoint([folder, *folder.parents]))
        places = ((flown, place_of(flown.path)) for flown in self._listed(without=set(dates.values())))
        others, given = [], {place_of(picture): picture for picture in dates}
        for flown, place in places:
            if place in given:
                self._check_is_the_same(flown, dates[given[place]])
            elif not (place in named or is_named(place.parent)):
                others.append(flown)
        absent = {flown.name for flown in others if not flown.path.is_file()}
        moved = self._folder.found_among(absent, dates)
        return [f for f in others if f.name not in absent or (f.name not in moved and self._has_its_count(f))]

    def replace_with(self, pictures: Iterable[Flown]) -> None:
        """For whoever holds the folder."""
        if self._read() != self._stored:
            raise SettingError(f"another run has just written into {self._folder.root}: run this one again")
        options, rows = dict[Options, int](), []
        for each in pictures:
            number = options.setdefault(each.options, len(options))
            rows.append([each.name, str(each.path), str(place_of(each.path)), each.date, number, each.footprint])
        stored = {"format": FORMAT, "folder": self._here, "pictures": rows}
        stored["options"] = [each.model_dump(mode="json", exclude_none=True) for each in options]
        write_whole(self._folder.root / FLIGHTS, json.dumps(stored).encode())

    def _read(self) -> bytes:
        path = self._folder.root / FLIGHTS
        return path.read_bytes() if path.exists() else b""

    def _listed(self, without: set[str | None]) -> list[Flown]:
        try:
            check_format(stored := json.loads(self._stored))
            options = cache(lambda number: Options(**stored["options"][number]))
            return [
                Flown(name, self._path(Path(file), Path(place), stored["folder"]), day, options(number), footprint)
                for name, file, place, day, number, footprint in stored["pictures"]
                if day not in without
            ]
        except ValueError, LookupError, TypeError, AttributeError:
            raise SettingError(f"{self._folder.root / FLIGHTS} is damaged: name every flight, with {_FORGET}") from None

    def _path(self, file: Path, place: Path, folder: str) -> Path:
        """As the user wrote it, if that still leads there. The picture may have moved along with the results."""
        with suppress(ValueError):  # on Windows, there is no way from one drive to another
            if (
                self._here != folder
                and (along := place_of(self._folder.root / os.path.relpath(place, folder))).is_file()
            ):
                place = along
        return file if place_of(file) == place else place

    def _check_is_the_same(self, flown: Flown, day: str | None) -> None:
        """A date may be corrected, but another flight under the same name would take this one's record."""
        if (record := Record.read(self._folder.record(flown.name))) and not record.is_of(flown.path):
            raise SettingError(
                f"{self._folder.root} holds another run's results for {flown.path}, of {flown.date}, and that file is "
                f"now of {day or 'no date'}: give each flight a name of its own, or forget the others with {_FORGET}"
            )

    def _has_its_count(self, flown: Flown) -> bool:
        """For a picture that is gone, whose record serves in its place."""
        record = Record.read(self._folder.record(flown.name))
        if record and any(record.made_from.get(key) != self._settings[key] for key in SHARED_SETTINGS):
            raise SettingError(
                f"{flown.path}, of {flown.date}, is no longer there to be counted with this model and threshold: "
                f"name its new place too, or leave it out with {_FORGET}"
            )
        return record is not None
