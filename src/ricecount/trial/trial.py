"""The one owner of a results folder. The command and Python both count through it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ricecount.calibration.draws import DRAWS, Square
from ricecount.calibration.hand_counts import HandCount, HandCounts, read_hand_counts
from ricecount.cores import Spread, map_in_threads
from ricecount.counting.counter import Counter
from ricecount.counting.options import Options
from ricecount.counting.result import Count
from ricecount.errors import RicecountError, SettingError
from ricecount.fields.dating import DatedTally, in_time
from ricecount.fields.design import Design
from ricecount.flights.settings import FlightSettings
from ricecount.labels.prelabels import Format, write_prelabels
from ricecount.results.figures import Figures
from ricecount.results.overlay import Style
from ricecount.settings import Settings
from ricecount.trial.counted import Counted, Progress
from ricecount.trial.earlier import Earlier
from ricecount.trial.folder import FIGURES, MAPS, RECORDS, RUN, Folder, stored_names
from ricecount.trial.inputs import Dates, Inputs, PlotFiles
from ricecount.trial.outputs import outputs_for, write_maps, write_tables
from ricecount.trial.records import settings_of, write_whole
from ricecount.trial.summary import Summary
from ricecount.trial.views import field_map, mosaic_views, photo_views

if TYPE_CHECKING:
    from ricecount.trial.flights import Flights

PRELABELS = "prelabels"
HAND_COUNTS = {False: "counts.record", True: "field-counts.record"}  # by whether they were made in the field
MOST_SQUARES, PRECISION = 2000, 5


class Trial:
    """Without a folder, it counts and stores nothing."""

    def __init__(self, folder: str | Path | None) -> None:
        self._folder = None if folder is None else Folder(Path(folder).absolute())

    def counts(self) -> Iterator[Count]:
        """Every stored count, in the order of the names. The pictures need not be there."""
        return self._folder.stored_counts() if self._folder else iter(())

    def count(
        self,
        paths: str | Path | Sequence[str | Path],
        counter: Counter,
        *,
        overlays: Style | None = "dots",
        labels: Format | None = None,
        spread: Spread = map_in_threads,
        progress: Progress = lambda result, total: None,
        earlier_flights: bool = True,
        **more: Any,
    ) -> Summary:
        """Counts what is not yet stored, and rewrites all that is derived.

        `more` are `Options`, `PlotFiles`, `Dates`, `Design` and `FlightSettings`. The folder's flights of other dates
        stay in its tables.
        """
        files, dates, design = _taken(PlotFiles, more), _taken(Dates, more), _taken(Design, more)
        flight, options, folder = _taken(FlightSettings, more), Options.of(**more), self._folder
        if labels:
            self._check_labels_can_be_written(bool(options.region or files.regions))
        settings = settings_of(counter, options)
        earlier = Earlier(folder, settings, earlier_flights) if folder else None
        given = [Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))
        inputs = Inputs(given, options, files, dates=dates, earlier=earlier, flight=flight)
        if labels and inputs.of_flights:
            raise SettingError("--labels cannot go with --plots and a flight's photos, as only parts are counted")
        design.columns(inputs.columns)  # which refuses those that are not there
        flights = _flights_of(inputs, flight, folder, settings)
        names = dict(zip(inputs.pictures, stored_names(inputs.pictures), strict=True))
        mosaics, found = {}, {}
        with ExitStack() as stack:
            if folder and earlier:
                sources = {name: path for path, name in names.items()}
                renamed = {flown.name: names[path] for path, flown in inputs.kept.items()}
                outputs = [*outputs_for(inputs, design), *([MAPS] if flights else [])]
                derived = stack.enter_context(folder.claimed(settings, sources, outputs, renamed))
                earlier.replace_with(inputs.flown(list(sources)))
                folder.keep_flights(flights.dates if flights else ())
            counted = Counted(counter, spread, progress, inputs, names, folder, overlays, stack)
            if flights:
                flights.count(counted)
            whole = [job for job in inputs.jobs if not (flights and Path(str(job.name)) in flights.photos)]
            for result in counted.results(whole):
                path = Path(str(result.file))
                if isinstance(result, Count) and result.file in inputs.mosaics:
                    mosaics[names[path]] = inputs.mosaics[result.file], result
                if isinstance(result, Count) and labels and path not in inputs.kept:
                    found[path] = result.detections

            pictures = {name: counted.pictures[path] for path, name in names.items() if path in counted.pictures}
            counts = [picture for picture in pictures.values() if isinstance(picture, DatedTally)]
            rows, shown = inputs.plot_rows(counts, list(mosaics.values()), counter.model)
            rows = sorted(rows + flights.rows, key=lambda row: in_time(row["date"])) if flights else rows
            outlines = inputs.outlines_in(rows, shown) | (flights.outlines_in(rows) if flights else {})
            summary = Summary(
                counter.model,
                pictures,
                rows,
                inputs.notes + (flights.notes if flights else []),
                {name: outlines[str(picture.file)] for name, picture in pictures.items() if picture.file in outlines},
                counter.trained_on,
                design,
                {file: plots.rows for file, plots in shown.items()} | (flights.plots_of() if flights else {}),
            )
            if folder:
                write_whole(derived / RUN, summary.encode())
                views = photo_views(folder, summary) | mosaic_views(rows, mosaics.values(), shown)
                if flights:
                    views |= flights.write_maps(derived, summary, names)
                figures = Figures.of(rows, views, field_map(inputs), write_maps(derived, mosaics, shown))
                write_whole(derived / FIGURES, figures.encode())
                summary = _calibrated_again(folder, summary)
                write_tables(derived, summary, figures)
                if labels and found:
                    write_prelabels(folder.root / PRELABELS, found, labels)
        return summary

    def draw(self, squares: int, seed: int = 0) -> list[Square]:
        """Draws more squares to count by hand, into the folder `calibration`."""
        from ricecount.trial.squares import draw_squares  # late, as most runs have none

        if not 1 <= squares <= MOST_SQUARES or seed < 0:
            raise SettingError(f"draw from 1 to {MOST_SQUARES} squares, with a seed of 0 or more")
        with self._last_run() as (folder, summary):
            return draw_squares(folder, summary, squares, seed)

    def calibrate(
        self,
        counts: str | Path | None = None,
        *,
        column: str | None = None,
        in_field: bool = False,
        precision: float = PRECISION,
    ) -> Summary:
        """Rewrites the tables from the counts made by hand. A table of `counts` replaces the last of its kind."""
        from ricecount.trial.calibrating import calibrated

        if (column or in_field) and not counts:
            raise SettingError("--column and --in-field need --counts")
        if not 0.1 <= precision <= 100:
            raise SettingError(f"the precision must be from 0.1 to 100 percent, not {precision:g}")
        with self._last_run() as (folder, summary), folder.revised() as new:
            tables, notes = _hand_counts(folder), list(summary.notes)
            if counts:
                plots, days = dict.fromkeys(row["plot"] for row in summary.plots), summary.dates
                tables[in_field] = read_hand_counts(Path(counts), summary.pictures, plots, column, notes, days)
            summary = calibrated(folder, replace(summary, notes=notes), tables[False], tables[True], precision)
            if counts:
                write_whole(folder.calibration / HAND_COUNTS[in_field], HandCounts(counts=tables[in_field]).encode())
            write_tables(new, summary, Figures.read(folder.root / FIGURES))
        return summary

    @contextmanager
    def _last_run(self) -> Iterator[tuple[Folder, Summary]]:
        if not self._folder or not (self._folder.root / RECORDS).is_dir():
            raise SettingError(f"{self._folder.root if self._folder else 'this trial'} holds no results to calibrate")
        with self._folder.held():
            yield self._folder, Summary.read(self._folder.root / RUN)

    def _check_labels_can_be_written(self, has_region: bool) -> None:
        if not self._folder:
            raise SettingError("--labels needs --out, the folder to write them into")
        if has_region:
            raise SettingError("--labels cannot go with a region: the panicles outside it would be left unlabelled")
        if (target := self._folder.root / PRELABELS).exists():
            raise SettingError(f"{target} exists and may hold corrections: move it away, or choose another --out")


def _flights_of(
    inputs: Inputs, given: FlightSettings, folder: Folder | None, settings: dict[str, Any]
) -> Flights | None:
    """None unless some flight's own photos are counted by plot, in this run or in one that it adds to."""
    days = {flown.date for flown in inputs.kept.values()}
    if not (inputs.of_flights or (folder and any(folder.flight(day).exists() for day in days))):
        return None
    from ricecount.trial.flights import Flights  # late, as it needs the geo extra

    return Flights(inputs, given, folder, settings)


def _taken[Kind: Settings](kind: type[Kind], given: dict[str, Any]) -> Kind:
    """Takes its keys out of `given`."""
    return kind.of(**{name: given.pop(name) for name in kind.model_fields if name in given})


def _hand_counts(folder: Folder) -> dict[bool, list[HandCount]]:
    return {in_field: HandCounts.read(folder.calibration / name).counts for in_field, name in HAND_COUNTS.items()}


def _calibrated_again(folder: Folder, summary: Summary) -> Summary:
    """A count never fails for its calibration."""
    if not any((folder.calibration / name).exists() for name in (DRAWS, *HAND_COUNTS.values())):
        return summary
    from ricecount.trial.calibrating import calibrated

    try:
        tables = _hand_counts(folder)
        return calibrated(folder, summary, tables[False], tables[True], PRECISION)
    except (RicecountError, OSError) as error:
        return replace(summary, notes=[*summary.notes, f"the counts are not calibrated: {error}"])
