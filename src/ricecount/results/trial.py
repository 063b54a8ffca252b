"""What a run gives beyond each picture's count: plots, maps, a report, and the flight's density."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ricecount.counting.flags import MEANINGS, Flag
from ricecount.counting.jobs import Job
from ricecount.counting.result import Count, Tally
from ricecount.errors import FieldError, ImageError
from ricecount.fields.book import read_book
from ricecount.fields.photo_plots import PhotoPlots, mean_density
from ricecount.fields.rows import Row, columns_of, flag_cell
from ricecount.images.find import RESULTS_MARK, short_names, side_files
from ricecount.results.folder import write_whole
from ricecount.results.table import spreadsheet

if TYPE_CHECKING:
    from ricecount.fields.mosaic_plots import MosaicPlots
    from ricecount.images.mosaic import Mosaic
    from ricecount.results.report import Section

PLOTS, POINTS, SUMMARY, MAPS, REPORT = "plots.csv", "photos.geojson", "summary.json", "maps", "report.html"


@dataclass(frozen=True)
class TrialFiles:
    plots: Path | None = None
    plot_column: str | None = None
    plot_layer: str | None = None
    book: Path | None = None
    book_column: str | None = None
    check_layout: bool = True


class Trial:
    """It checks its files when it is made, is given each count as that comes, and is then finished."""

    def __init__(self, jobs: Sequence[Job], files: TrialFiles, out: Path | None, notes: Sequence[str] = ()) -> None:
        self.out, self.mosaics = out, {job.name: job for job in jobs if job.mosaic}
        self._notes = list(notes)
        self.counts: list[Tally] = []
        self.rows: list[Row] = []
        self._sections: list[Section] = []
        self._outlined: MosaicPlots | None = None
        self._photographed: PhotoPlots | None = None
        book = read_book(files.book, files.book_column) if files.book else None
        paths = [Path(str(job.name)) for job in jobs]
        self._names = {str(path): name for path, name in short_names(paths).items()}
        if files.plots:
            from ricecount.fields.mosaic_plots import MosaicPlots
            from ricecount.fields.outlines import read_outlines

            if not self.mosaics:
                raise FieldError(_why_no_mosaic(paths))
            outlines = read_outlines(files.plots, files.plot_column, files.plot_layer)
            self._outlined = MosaicPlots(outlines, book, files.check_layout)
            for job in self.mosaics.values():
                with suppress(ImageError):  # counting will report it
                    outlines.in_pixels(self._open(job))
        elif book:
            self._photographed = PhotoPlots(paths, book)

    @property
    def notes(self) -> list[str]:
        joined = self._outlined or self._photographed
        return self._notes + (joined.notes if joined else [])

    @property
    def flags(self) -> dict[Flag, int]:
        """How many pictures have each flag that occurs."""
        numbers = {flag: sum(flag in (result.flags or ()) for result in self.counts) for flag in MEANINGS}
        return {flag: number for flag, number in numbers.items() if number}

    @property
    def outputs(self) -> list[str]:
        has_plots = self._outlined or self._photographed
        return [POINTS, SUMMARY, *([PLOTS] if has_plots else []), *([MAPS, REPORT] if self.mosaics else [])]

    def add(self, result: Count) -> list[Row]:
        """Returns a mosaic's plots."""
        rows = self._add_mosaic(result) if result.file in self.mosaics else []
        self.rows += rows
        self.counts.append(Tally.of(result))
        return rows

    def _open(self, job: Job) -> Mosaic:
        mosaic = job.open_mosaic()
        return self._outlined.outlines.lend_crs(mosaic, job.options.gsd_mm) if self._outlined else mosaic

    def _add_mosaic(self, result: Count) -> list[Row]:
        from ricecount.results import maps, report

        mosaic = self._open(self.mosaics[result.file])
        plots = self._outlined.count(mosaic, result) if self._outlined else None
        if self.out and (place := mosaic.georeference):
            name = self.out / MAPS / self._names[str(result.file)]
            write_whole(self.out / MAPS / RESULTS_MARK, b"")  # so that a density map is never counted
            name.parent.mkdir(parents=True, exist_ok=True)
            density, side = maps.density_grid(result, place)
            maps.write_density(Path(f"{name}.density.tif"), density, side, place, result)
            maps.write_geopackage(Path(f"{name}.gpkg"), result, plots, place)
            self._sections.append(report.section_of(mosaic, result, density, side, plots))
        return plots.rows if plots else []

    def finish(self, model: str) -> float | None:
        """Returns the density over all pictures that have an area."""
        if self._photographed:
            self.rows = self._photographed.rows(self.counts, model)
        density = mean_density(self.counts)
        if not self.out:
            return density
        if self.rows:
            with spreadsheet(self.out / PLOTS, columns := columns_of(self.rows)) as add_row:
                for row in self.rows:
                    add_row(map(row.get, columns))
        if self._sections:
            from ricecount.results.report import report_html

            write_whole(self.out / REPORT, report_html(self._sections, self.notes))
        if points := [_point(result, model) for result in self.counts if result.latitude is not None]:
            write_whole(self.out / POINTS, json.dumps({"type": "FeatureCollection", "features": points}).encode())
        with_area = sum(result.area_m2 is not None for result in self.counts)
        summary = {"model": model, "pictures": len(self.counts), "with_area": with_area, "per_m2": density}
        flagged = sum(bool(result.flags) for result in self.counts)
        doubts = {"notes": self.notes, "flagged": flagged, "flags": self.flags}
        write_whole(self.out / SUMMARY, json.dumps(summary | doubts, indent=2).encode())
        return density


def _why_no_mosaic(photos: Sequence[Path]) -> str:
    if placed := next((photo for photo in photos if side_files(photo)), None):
        return (
            f"{placed} is placed by {side_files(placed)[0].name}, but --plots needs a TIFF with coordinates. "
            "For a JPEG or PNG with a world file, run: "
            f'rio convert --rgb --co compress=deflate "{placed}" "{placed.with_suffix(".tif")}"'
        )
    return "--plots needs a georeferenced orthomosaic; for photos of plots, use --book or --region"


def _point(result: Tally, model: str) -> dict[str, object]:
    properties = {name: getattr(result, name) for name in ("file", "count", "area_m2", "per_m2")}
    properties |= {"model": model, "flags": flag_cell(result.flags)}
    place = {"type": "Point", "coordinates": [result.longitude, result.latitude]}
    return {"type": "Feature", "geometry": place, "properties": properties}
