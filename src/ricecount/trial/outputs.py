"""The tables, maps and report that are derived from a run's counts."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ricecount.counting.result import Count, Tally
from ricecount.fields.rows import flag_cell
from ricecount.images.find import RESULTS_MARK
from ricecount.results.table import write_spreadsheet
from ricecount.trial.folder import COUNTS, DENSITY_MAP, GEOPACKAGE, MAPS, PLOTS, POINTS, REPORT, SUMMARY
from ricecount.trial.records import write_whole
from ricecount.trial.summary import Summary

if TYPE_CHECKING:
    from ricecount.fields.mosaic_plots import PlotCounts
    from ricecount.images.mosaic import Mosaic

COLUMNS = (
    *("file", "count", "width", "height", "scale", "area_m2", "per_m2", "model", "error"),
    *("latitude", "longitude", "note", "at_edge", "flags"),
)


def write_tables(folder: Path, summary: Summary) -> None:
    pictures = []
    for name, picture in summary.pictures.items():
        cells = {column: getattr(picture, column, None) for column in COLUMNS}
        for calibration in summary.calibrations.values():
            cells |= calibration.pictures.get(name, {})
        pictures.append(cells | {"model": summary.model, "flags": flag_cell(cells["flags"])})
    write_spreadsheet(folder / COUNTS, pictures)
    if summary.plots:
        write_spreadsheet(folder / PLOTS, summary.plots)
    if points := [_point(tally, summary.model) for tally in summary.counts if tally.latitude is not None]:
        write_whole(folder / POINTS, json.dumps({"type": "FeatureCollection", "features": points}).encode())
    write_whole(folder / SUMMARY, json.dumps(summary.to_dict(), indent=2).encode())


def write_maps(
    folder: Path, mosaics: Mapping[str, tuple[Mosaic, Count]], plots: Mapping[str | None, PlotCounts], notes: list[str]
) -> None:
    """`mosaics` are by their stored names, and `plots` by their files."""
    from ricecount.results import maps, report

    sections = []
    for name, (mosaic, result) in mosaics.items():
        if place := mosaic.georeference:
            write_whole(folder / MAPS / RESULTS_MARK, b"")  # so that a density map is never counted
            (folder / MAPS / name).parent.mkdir(parents=True, exist_ok=True)
            grid, side = maps.density_grid(result, place)
            maps.write_density(folder / MAPS / f"{name}{DENSITY_MAP}", grid, side, place, result)
            maps.write_geopackage(folder / MAPS / f"{name}{GEOPACKAGE}", result, plots.get(result.file), place)
            sections.append(report.section_of(mosaic, result, grid, side, plots.get(result.file)))
    if sections:
        write_whole(folder / REPORT, report.report_html(sections, notes))


def _point(tally: Tally, model: str) -> dict[str, object]:
    properties = {name: getattr(tally, name) for name in ("file", "count", "area_m2", "per_m2", "at_edge")}
    properties |= {"model": model, "flags": flag_cell(tally.flags)}
    place = {"type": "Point", "coordinates": [tally.longitude, tally.latitude]}
    return {"type": "Feature", "geometry": place, "properties": properties}
