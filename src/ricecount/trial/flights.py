"""The flights of a run whose own photos are counted by plot, and those that its folder keeps from earlier runs."""

import json
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import shapely

from ricecount.counting.detector import Detector
from ricecount.counting.options import Options
from ricecount.counting.result import Failure
from ricecount.digest import digest_of
from ricecount.errors import RicecountError, SettingError, some
from ricecount.fields.dating import DatedTally
from ricecount.fields.outlines import Outlines
from ricecount.flights.counts import FlightCounts
from ricecount.flights.flight import Flight, Run
from ricecount.flights.settings import FlightSettings
from ricecount.flights.stored import from_json, to_json
from ricecount.images.find import short_names
from ricecount.trial.records import FORMAT, check_format

_FORGET = "--no-earlier-flights"


@dataclass
class TrialFlight:
    date: str | None
    photos: list[Path]
    options: Options
    settings: FlightSettings
    made_from: dict[str, Any]  # all that a kept count must share with the run
    cameras_id: str = ""
    planned: Flight | None = None  # until it is counted
    counts: FlightCounts | None = None
    pictures: dict[Path, DatedTally | Failure] = field(default_factory=dict)  # those that some plot needs

    @property
    def name(self) -> str:
        return f"flight-{self.date}" if self.date else "flight"

    def plan(self, outlines: Outlines, others: Sequence[TrialFlight]) -> None:
        flown = {other.cameras_id: other.date or "no date" for other in others if other is not self}
        self.planned = Flight(self.photos, outlines, self.settings, flown)
        self.cameras_id = self.planned.cameras_id

    def count(self, detector: Detector, run: Run) -> None:
        assert self.planned
        self.counts, self.planned = self.planned.count(detector, self.options, run), None

    def encode(self) -> bytes:
        """Photos are named from the folder that they share, which may move."""
        names = {photo: name.as_posix() for photo, name in short_names(self.photos).items()}
        settings = {key: value.absolute() if isinstance(value, Path) else value for key, value in self.settings}
        stored = {"format": FORMAT, "settings": settings, "made_from": self.made_from, "cameras_id": self.cameras_id}
        stored["pictures"] = {names[photo]: vars(picture) for photo, picture in self.pictures.items()}
        stored["counts"] = self.counts and to_json(self.counts, names)
        return json.dumps(stored, default=str).encode()


def made_from(outlines: Outlines, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` are the run's."""
    plots = digest_of(b"".join([*shapely.to_wkb(outlines.shapes), str(outlines.crs).encode()]))
    return {"plots": plots, "model": settings["model"], "min_score": settings["min_score"]}


def by_flight(dates: Mapping[Path, str | None]) -> dict[Path, str | None]:
    """A photo without a date, such as a damaged one, is of the flight that most in its folder are, or most of all."""
    known = defaultdict(list)
    for photo, day in dates.items():
        for folder in (photo.parent, None) if day else ():
            known[folder].append(day)
    usual = {folder: statistics.mode(days) for folder, days in known.items()}
    return {photo: day or usual.get(photo.parent) or usual.get(None) for photo, day in dates.items()}


def kept_flight(file: Path, day: str, photos: list[Path], options: Options, now: dict[str, Any]) -> TrialFlight:
    """With its counts if they still hold. `photos` are those that are there, or have a record."""
    try:
        check_format(stored := json.loads(file.read_bytes()))
        settings = {key: Path(value) if isinstance(value, str) else value for key, value in stored["settings"].items()}
        flight = TrialFlight(
            day, photos, options, FlightSettings.model_construct(**settings), now, stored["cameras_id"]
        )
        depths = sorted({name.count("/") + 1 for name in stored["pictures"]}, reverse=True)
        paths = {"/".join(photo.absolute().parts[-depth:]): photo for depth in depths for photo in photos}
        counted = [name for name, cells in stored["pictures"].items() if "error" not in cells]
        if stored["counts"] and stored["made_from"] == now and all(name in paths for name in counted):
            flight.counts = from_json(stored["counts"], paths)
            for name, cells in stored["pictures"].items():
                if photo := paths.get(name):
                    own = cells | {"file": str(photo)}
                    flight.pictures[photo] = Failure(**own) if "error" in own else replace(DatedTally(**own), date=day)
        elif gone := [name for name in counted if not (name in paths and paths[name].is_file())]:
            raise must_be_recounted(day, f"its photos are no longer there: {some(gone)}")
    except ValueError, LookupError, TypeError, AttributeError:
        raise SettingError(
            f"{file} is damaged: count the flight of {day} again, or leave it out with {_FORGET}"
        ) from None
    return flight


def must_be_recounted(day: str | None, fault: str | RicecountError) -> SettingError:
    return SettingError(
        f"the flight of {day} must be counted again, as with other plots or another model, but {fault}. "
        f"Count it from where it is now, or leave it out with {_FORGET}"
    )
