"""A run's pictures, plots and field book. They are checked before any counting, so that a mistake shows at once."""

import datetime
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PIL.Image import DecompressionBombError

from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.counting.result import Count
from ricecount.errors import FieldError, ImageError, SettingError, some
from ricecount.fields.book import Book, read_book
from ricecount.fields.dating import DatedTally, Dating, undated_among
from ricecount.fields.design import with_sowing_dates
from ricecount.fields.photo_plots import PhotoPlots
from ricecount.fields.regions import read_regions
from ricecount.fields.rows import Row
from ricecount.flights.settings import FlightSettings
from ricecount.images.camera import read_camera
from ricecount.images.decoding import DAMAGE
from ricecount.images.find import TIFF_SUFFIXES, gather_photos, place_of
from ricecount.settings import Settings
from ricecount.tables.dates import Order
from ricecount.trial.earlier import Earlier, Flown, footprint_of

if TYPE_CHECKING:
    from ricecount.fields.mosaic_plots import MosaicPlots, PlotCounts
    from ricecount.images.mosaic import Mosaic


class PlotFiles(Settings):
    regions: Path | None = None
    plots: Path | None = None
    plot_column: str | None = None
    plot_layer: str | None = None
    book: Path | None = None
    book_column: str | None = None
    check_layout: bool = True

    def model_post_init(self, context: object) -> None:
        if (self.plot_column or self.plot_layer) and not self.plots:
            raise SettingError("--plot-column and --plot-layer need --plots")
        if self.book_column and not self.book:
            raise SettingError("--book-column needs --book")


class Dates(Settings):
    date: datetime.date | str | None = None
    date_order: Order | None = None


class Inputs:
    def __init__(
        self,
        paths: Sequence[Path],
        common: Options,
        files: PlotFiles,
        book: Book | None = None,
        dates: Dates | None = None,
        earlier: Earlier | None = None,
        flight: FlightSettings | None = None,
    ) -> None:
        """`book` serves where `files` name no plots. Without `flight`, plots are only placed on mosaics."""
        given, self.notes = _without_bands(gather_photos(paths))
        self.of_flights = _of_flights(given, common, files, flight, self.notes) if flight else []  # counted by plot
        given = self.of_flights or given
        own = [common] * len(given)
        if files.regions:
            own, notes = read_regions(files.regions, given, common)
            self.notes += notes
        book = read_book(files.book, files.book_column) if files.book else None if files.plots else book
        dates = dates or Dates()
        dating = Dating(paths, book, dates.date_order, expects_dates=bool(book or files.plots))
        self.dates = dating.of(given, dates.date)  # of every picture, in their order
        self.dates = _all_dated(self.dates) if self.of_flights else self.dates
        self.kept = {flown.path: flown for flown in earlier.beside(paths, self.dates)} if earlier else {}
        options = dict(zip(given, own, strict=True))
        if self.kept:
            self.dates = dating.among(self.dates, {path: flown.date for path, flown in self.kept.items()})
            options |= {p: f.options.model_copy(update={"min_score": common.min_score}) for p, f in self.kept.items()}
        self.notes += dating.notes + undated_among(self.dates)
        self.pictures = list(self.dates)
        self.jobs = [Job.of(picture, options[picture]) for picture in self.pictures]
        if book:
            book = book.without_file_dates()
            book = with_sowing_dates(book, dates.date_order) if self.is_a_season else book

        self.outlined: MosaicPlots | None = None
        self.photographed: PhotoPlots | None = None
        self.columns = list(book.columns) if book else []  # those that the user's files add to a plot's row
        if files.plots:
            from ricecount.fields.mosaic_plots import MosaicPlots
            from ricecount.fields.outlines import read_outlines

            if not (self.of_flights or any(job.is_mosaic for job in self.jobs)):
                raise FieldError(
                    "--plots needs a georeferenced orthomosaic here. A flight's photos are counted by "
                    "`ricecount count --cameras`, and `ricecount calibrate --counts` compares them with yours"
                )
            outlines = read_outlines(files.plots, files.plot_column, files.plot_layer)
            self.outlined = MosaicPlots(outlines, book, files.check_layout)
            self.columns += [name for name in outlines.fields if name not in self.columns]
            self.notes += self.outlined.notes
        elif book:
            self.photographed = PhotoPlots(self.dates, book)
            self.notes += self.photographed.notes
        self.mosaics = self._open_mosaics()  # by file
        if self.outlined:
            self.outlined.outlines.check_placed(list(self.mosaics.values()))

    @property
    def is_a_season(self) -> bool:
        return len(set(self.dates.values()) - {None}) > 1

    @property
    def plot_ids(self) -> list[str]:
        return self.outlined.ids if self.outlined else list(self.photographed.entries) if self.photographed else []

    def flown(self, names: Sequence[str]) -> list[Flown]:
        """The dated pictures, given the stored names of all."""
        return [
            Flown(name, path, day, job.options, footprint_of(self.mosaics.get(job.name)))
            for name, (path, day), job in zip(names, self.dates.items(), self.jobs, strict=True)
            if day
        ]

    def plot_rows(
        self, counts: Sequence[DatedTally], mosaics: Sequence[tuple[Mosaic, Count]], model: str
    ) -> tuple[list[Row], dict[str | None, PlotCounts]]:
        """With the plots of each mosaic, by its file."""
        if self.outlined:
            return self.outlined.count(mosaics, {tally.file: tally.date for tally in counts})
        return self.photographed.rows(counts, model) if self.photographed else [], {}

    def outlines_in(
        self, rows: Sequence[Row], shown: Mapping[str | None, PlotCounts]
    ) -> dict[str, list[tuple[int, str | None]]]:
        """As in a `Summary`, by each picture's file. `rows` and `shown` are from `plot_rows`."""
        if self.photographed:
            plots = enumerate(self.photographed.photos.values())
            return {file: [(number, None)] for number, files in plots for file in files}
        numbers = {id(row): number for number, row in enumerate(rows)}
        return {str(picture): [] for picture in self.pictures if self.outlined} | {
            str(file): [(numbers[id(row)], shape.wkb_hex) for row, shape in zip(plots.rows, plots.shapes, strict=True)]
            for file, plots in shown.items()
        }

    def _open_mosaics(self) -> dict[str | None, Mosaic]:
        mosaics = {}
        for picture, job in zip(self.pictures, self.jobs, strict=True):
            if (flown := self.kept.get(picture)) and flown.footprint and not picture.is_file():
                mosaics[job.name] = flown.absent_mosaic()
            elif job.is_mosaic:
                with suppress(ImageError):  # counting will report it
                    mosaic, plots = job.open_mosaic(), self.outlined
                    mosaics[job.name] = plots.outlines.lend_crs(mosaic, job.options.gsd_mm) if plots else mosaic
        return mosaics


def _of_flights(
    pictures: list[Path], options: Options, files: PlotFiles, flight: FlightSettings, notes: list[str]
) -> list[Path]:
    """The photos, unless there are no plots, or these go with mosaics. What is passed over is added to `notes`."""
    is_asked_for = flight != FlightSettings()
    if not files.plots:
        if is_asked_for:
            raise SettingError("--cameras, --surface and --views need --plots")
        return []
    mosaics = dict.fromkeys(picture for picture in pictures if Job.of(picture, options).is_mosaic)
    if mosaics and not is_asked_for:
        return []
    if len(mosaics) == len(pictures):
        raise SettingError("--cameras, --surface and --views are for a flight's photos, and a mosaic needs none")
    given = dict(options) | {"regions": files.regions}
    if needless := [name for name in ("gsd_mm", "height_m", "area_m2", "region", "regions", "bands") if given[name]]:
        raise SettingError(
            f"--{needless[0].replace('_', '-')} cannot go with --plots and a flight's photos: "
            "the plots' outlines and areas come from --cameras and --surface"
        )
    surface = place_of(flight.surface) if isinstance(flight.surface, Path) else None
    if others := [str(mosaic) for mosaic in mosaics if place_of(mosaic) != surface]:
        notes.append(f"mosaics among the flight's photos are passed over: {some(others)}")
    return [picture for picture in pictures if picture not in mosaics]


def _all_dated(dates: Mapping[Path, str | None]) -> dict[Path, str | None]:
    """A flight's photo without a date, such as a damaged one, has that of most in its folder, or of most of all."""
    known = defaultdict(list)
    for photo, day in dates.items():
        for folder in (photo.parent, None) if day else ():
            known[folder].append(day)
    usual = {folder: statistics.mode(days) for folder, days in known.items()}
    return {photo: day or usual.get(photo.parent) or usual.get(None) for photo, day in dates.items()}


def _without_bands(pictures: list[Path]) -> tuple[list[Path], list[str]]:
    """With a note that names them. Where there is nothing else, each is refused when it is counted."""
    bands = dict.fromkeys(filter(_is_band, pictures))
    if len(bands) in (0, len(pictures)):
        return pictures, []
    note = f"single bands of a multispectral camera are passed over: {some(list(map(str, bands)))}"
    return [picture for picture in pictures if picture not in bands], [note]


def _is_band(picture: Path) -> bool:
    with suppress(*DAMAGE, DecompressionBombError):
        return picture.suffix.lower() in TIFF_SUFFIXES and read_camera(picture).is_band
    return False
