"""A run's pictures, plots and field book. They are checked before any counting, so that a mistake shows at once."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PIL.Image import DecompressionBombError

from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.counting.result import Count, Tally
from ricecount.errors import FieldError, ImageError, SettingError, some
from ricecount.fields.book import Book, read_book
from ricecount.fields.photo_plots import PhotoPlots
from ricecount.fields.regions import read_regions
from ricecount.fields.rows import Row
from ricecount.images.camera import read_camera
from ricecount.images.decoding import DAMAGE
from ricecount.images.find import TIFF_SUFFIXES, gather_photos
from ricecount.settings import Settings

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


class Inputs:
    def __init__(self, paths: Sequence[Path], common: Options, files: PlotFiles, book: Book | None = None) -> None:
        """`book` serves where `files` name no plots."""
        self.pictures, self.notes = _without_bands(gather_photos(paths))
        options = [common] * len(self.pictures)
        if files.regions:
            options, notes = read_regions(files.regions, self.pictures, common)
            self.notes += notes
        self.jobs = list(map(Job.of, self.pictures, options, strict=True))
        self.outlined: MosaicPlots | None = None
        self.photographed: PhotoPlots | None = None
        book = read_book(files.book, files.book_column) if files.book else None if files.plots else book
        if files.plots:
            from ricecount.fields.mosaic_plots import MosaicPlots
            from ricecount.fields.outlines import read_outlines

            if not self.has_mosaics:
                raise FieldError(
                    "--plots needs a georeferenced orthomosaic; for photos of plots, use --book or --region"
                )
            outlines = read_outlines(files.plots, files.plot_column, files.plot_layer)
            self.outlined, mosaics = MosaicPlots(outlines, book, files.check_layout), []
            for job in self.jobs:
                with suppress(ImageError):  # counting will report it
                    mosaics += [self.open_mosaic(job)] if job.is_mosaic else []
            outlines.check_placed(mosaics)
            self.notes += self.outlined.notes
        elif book:
            self.photographed = PhotoPlots(self.pictures, book)
            self.notes += self.photographed.notes

    @property
    def has_mosaics(self) -> bool:
        return any(job.is_mosaic for job in self.jobs)

    @property
    def plot_ids(self) -> list[str]:
        return self.outlined.ids if self.outlined else list(self.photographed.entries) if self.photographed else []

    def plot_rows(
        self, counts: Sequence[Tally], mosaics: Sequence[tuple[Mosaic, Count]], model: str
    ) -> tuple[list[Row], dict[str | None, PlotCounts]]:
        """With the plots of each mosaic, by its file."""
        if self.outlined:
            return self.outlined.count(mosaics)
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

    def open_mosaic(self, job: Job) -> Mosaic:
        mosaic = job.open_mosaic()
        return self.outlined.outlines.lend_crs(mosaic, job.options.gsd_mm) if self.outlined else mosaic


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
