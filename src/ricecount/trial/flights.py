"""The flights of a run whose own photos are counted by plot, with those that its folder keeps from earlier runs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ricecount.counting.result import Count
from ricecount.errors import RicecountError, SettingError
from ricecount.fields.rows import Row, extended, with_entry
from ricecount.flights.counts import FlightCounts
from ricecount.flights.flight import Flight
from ricecount.flights.settings import FlightSettings
from ricecount.images.find import RESULTS_MARK
from ricecount.results.figures import PlotView
from ricecount.results.flight_maps import write_flight_maps
from ricecount.results.flight_views import flight_views
from ricecount.trial.counted import Counted
from ricecount.trial.flight_records import FlightRecord, made_from, must_be_recounted
from ricecount.trial.folder import DENSITY_MAP, GEOPACKAGE, MAPS, Folder
from ricecount.trial.inputs import Inputs
from ricecount.trial.records import write_whole
from ricecount.trial.squares import record_of
from ricecount.trial.summary import Summary


class Flights:
    def __init__(
        self, inputs: Inputs, given: FlightSettings, folder: Folder | None, settings: Mapping[str, Any]
    ) -> None:
        """Checks all that must be counted. `settings` are the run's."""
        if not inputs.outlined:
            raise SettingError("earlier flights in --out were counted by plot: give --plots, or --no-earlier-flights")
        self._plots, self._folder = inputs.outlined, folder
        options = {picture: job.options for picture, job in zip(inputs.pictures, inputs.jobs, strict=True)}
        now, kept, new = made_from(self._plots.outlines, settings), defaultdict(list), defaultdict(list)
        for path, flown in inputs.kept.items():
            kept[flown.date].append(path)
        for path in inputs.of_flights:
            new[inputs.dates[path]].append(path)
        self._records = [
            FlightRecord.read(folder.flight(day), inputs.dates[photos[0]], photos, now)
            for day, photos in kept.items()
            if folder and folder.flight(day).exists()
        ] + [FlightRecord(day, photos, given, now) for day, photos in new.items()]
        self.photos = {photo for record in self._records for photo in record.photos}
        self.dates = {record.date for record in self._records}

        self._planned = {}
        for record in (record for record in self._records if not record.counts):
            others = {other.cameras_id: str(other.date) for other in self._records if other is not record}
            try:
                flight = Flight(record.photos, self._plots.outlines, record.settings, options[record.photos[0]], others)
            except RicecountError as error:
                if record.photos[0] in inputs.kept:
                    raise must_be_recounted(record.date, f"that fails: {error}") from None
                raise type(error)(f"the flight of {record.date}: {error}") if len(new) > 1 else error from None
            self._planned[record], record.cameras_id = flight, flight.cameras_id
        self._rows: dict[FlightRecord, list[Row]] = {}

    def count(self, counted: Counted) -> None:
        """For whoever holds the folder."""
        for record in self._records:
            self._store(record)  # first, so that a stopped run's photos are still known for a flight's
        for record in self._records:
            if flight := self._planned.pop(record, None):
                for failure in flight.photos.failures.values():
                    counted.refuse(failure)
                record.counts = flight.count(counted.counter, counted.results)
                record.pictures = {p: counted.pictures[p] for p in record.photos if p in counted.pictures}
                self._store(record)
                if self._folder:
                    self._folder.discard(counted.names[p] for p in record.photos if p not in record.pictures)
            counted.pictures |= record.pictures
            self._rows[record] = list(self._rows_of(record, counted.counter.model))

    @property
    def rows(self) -> list[Row]:
        return [row for rows in self._rows.values() for row in rows]

    @property
    def notes(self) -> list[str]:
        return [
            f"the flight of {record.date}: {note}" if self._records[1:] else note
            for record, counts, _ in self._counted()
            for note in counts.notes + counts.blanks(self._plots.ids)
        ]

    def outlines_in(self, rows: Sequence[Row]) -> dict[str, list[tuple[int, str | None]]]:
        """As in a `Summary`, by each photo's file: only each plot's best view, so that no ground is sampled twice."""
        numbers = _numbers_of(rows)
        return {
            str(counts.paths[photo]): [(numbers[id(own[plot])], outline) for plot, outline in outlines.items()]
            for _, counts, own in self._counted()
            for photo, outlines in counts.by_photo.items()
        }

    def plots_of(self) -> dict[str | None, list[Row]]:
        """Each row by the file that shows most of its best view. One without any goes with the flight's first."""
        shown = defaultdict[str | None, list[Row]](list)
        for record, counts, rows in self._counted():
            for row, pieces in zip(rows, counts.best, strict=True):
                shown[str(counts.paths[pieces[0][0]] if pieces else next(iter(record.pictures)))].append(row)
        return shown

    def write_maps(self, derived: Path, summary: Summary, names: Mapping[Path, str]) -> dict[int, PlotView]:
        """Returns the report's picture of each plot, by the number of its row."""
        numbers, views = _numbers_of(summary.plots), dict[int, PlotView]()
        write_whole(derived / MAPS / RESULTS_MARK, b"")  # so that a density map is never counted
        for record, counts, rows in self._counted():
            load = self._loader(summary, {photo: names[counts.paths[photo]] for photo in counts.poses})
            name = f"flight-{record.date}" if record.date else "flight"
            write_flight_maps(
                derived / MAPS / f"{name}{GEOPACKAGE}", derived / MAPS / f"{name}{DENSITY_MAP}", counts, rows, load
            )
            views |= {numbers[id(rows[plot])]: view for plot, view in flight_views(counts, load).items()}
        return views

    def _loader(self, summary: Summary, names: Mapping[int, str]) -> Callable[[int], Count]:
        folder = self._folder
        assert folder
        return lambda photo: record_of(folder, summary, names[photo]).result

    def _counted(self) -> Iterator[tuple[FlightRecord, FlightCounts, list[Row]]]:
        return ((record, record.counts, rows) for record, rows in self._rows.items() if record.counts)

    def _rows_of(self, record: FlightRecord, model: str) -> Iterator[Row]:
        plots, gives_yield = self._plots, bool(self._plots.book and self._plots.book.gives_yield)
        assert record.counts
        for number, (plot, attributes) in enumerate(zip(plots.ids, plots.attributes, strict=True)):
            row = {"plot": plot} | record.counts.cells(number, model, record.date)
            yield extended(with_entry(row, plots.entries.get(plot), gives_yield), attributes, "outline_")

    def _store(self, record: FlightRecord) -> None:
        if self._folder and record.date:
            write_whole(self._folder.flight(record.date), record.encode())


def _numbers_of(rows: Sequence[Row]) -> dict[int, int]:
    return {id(row): number for number, row in enumerate(rows)}
