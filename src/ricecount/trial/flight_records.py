"""What a folder keeps of a flight whose own photos were counted by plot, so that it stays in a season without them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import shapely

from ricecount.counting.result import Failure
from ricecount.digest import digest_of
from ricecount.errors import SettingError, some
from ricecount.fields.dating import DatedTally
from ricecount.fields.outlines import Outlines
from ricecount.flights.counts import FlightCounts
from ricecount.flights.settings import FlightSettings
from ricecount.flights.stored import from_json, to_json
from ricecount.images.find import place_of, short_names
from ricecount.trial.earlier import SHARED_SETTINGS
from ricecount.trial.records import FORMAT, check_format

_FORGET = "leave it out with --no-earlier-flights"


@dataclass(eq=False)
class FlightRecord:
    date: str | None
    photos: list[Path]
    settings: FlightSettings
    made_from: dict[str, Any]  # what its counts must share with a later run
    cameras_id: str = ""
    counts: FlightCounts | None = None  # None until it is counted
    pictures: dict[Path, DatedTally | Failure] = field(default_factory=dict)  # those that some plot needs

    @classmethod
    def read(cls, file: Path, day: str | None, photos: list[Path], now: dict[str, Any]) -> FlightRecord:
        """With its counts if they still hold. `photos` are those that are there, or whose records are."""
        try:
            check_format(stored := json.loads(file.read_bytes()))
            given = {key: Path(value) if isinstance(value, str) else value for key, value in stored["settings"].items()}
            record = cls(day, photos, FlightSettings().model_copy(update=given), now, stored["cameras_id"])
            depths = sorted({name.count("/") + 1 for name in stored["pictures"]})
            # The shallowest photo of a name is the one that it means.
            paths = {
                "/".join(place_of(photo).parts[-depth:]): photo
                for photo in sorted(photos, key=lambda photo: -len(place_of(photo).parts))
                for depth in depths
            }
            counted = [name for name, cells in stored["pictures"].items() if "error" not in cells]
            if stored["counts"] and stored["made_from"] == now and all(name in paths for name in counted):
                record.counts = from_json(stored["counts"], paths)
                listed = ((paths[name], cells) for name, cells in stored["pictures"].items() if name in paths)
                record.pictures = {photo: _picture(cells | {"file": str(photo)}, day) for photo, cells in listed}
            elif gone := [name for name in counted if not (name in paths and paths[name].is_file())]:
                raise must_be_recounted(day, f"its photos are no longer there: {some(gone)}")
        except ValueError, LookupError, TypeError, AttributeError, shapely.errors.GEOSException:
            raise SettingError(f"{file} is damaged: count the flight of {day} again, or {_FORGET}") from None
        return record

    def encode(self) -> bytes:
        """Photos are named from the folder that they share, which may move."""
        names = {photo: name.as_posix() for photo, name in short_names(self.photos).items()}
        settings = {key: str(place_of(value)) if isinstance(value, Path) else value for key, value in self.settings}
        stored = {"format": FORMAT, "settings": settings, "made_from": self.made_from, "cameras_id": self.cameras_id}
        stored["pictures"] = {names[photo]: vars(picture) for photo, picture in self.pictures.items()}
        stored["counts"] = self.counts and to_json(self.counts, names)
        return json.dumps(stored).encode()


def made_from(outlines: Outlines, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` are the run's."""
    crs = outlines.crs and (outlines.crs.to_authority() or outlines.crs.name)
    plots = digest_of(b"".join([*shapely.to_wkb(outlines.shapes), str(crs).encode()]))
    return {"plots": plots} | {key: settings[key] for key in SHARED_SETTINGS}


def must_be_recounted(day: str | None, fault: str) -> SettingError:
    return SettingError(
        f"the flight of {day} must be counted again, as with other plots or another model, but {fault}. "
        f"Count it from where it is now, or {_FORGET}"
    )


def _picture(cells: dict[str, Any], day: str | None) -> DatedTally | Failure:
    return Failure(**cells) if "error" in cells else replace(DatedTally(**cells), date=day)
