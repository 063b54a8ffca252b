"""The tables, maps and report that are derived from a run's counts."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ricecount.counting.result import Count
from ricecount.detections import Array
from ricecount.fields.dating import DatedTally
from ricecount.fields.design import Design
from ricecount.fields.rows import flag_cell
from ricecount.images.find import RESULTS_MARK
from ricecount.results.exports import write_breedbase, write_tidy
from ricecount.results.figures import Figures
from ricecount.results.table import write_spreadsheet
from ricecount.trial.folder import (
    BREEDBASE,
    COUNTS,
    DENSITY_MAP,
    GEOPACKAGE,
    MAPS,
    PLOTS,
    POINTS,
    REPORT,
    SEASON,
    SUMMARY,
    TIDY,
    VARIETIES,
)
from ricecount.trial.inputs import Inputs
from ricecount.trial.records import write_whole
from ricecount.trial.summary import Summary

if TYPE_CHECKING:
    from ricecount.fields.mosaic_plots import PlotCounts
    from ricecount.images.mosaic import Mosaic

COLUMNS = (
    *("file", "count", "width", "height", "scale", "area_m2", "per_m2", "model", "error"),
    *("latitude", "longitude", "note", "at_edge", "date", "panicle_mm", "flags"),
)


def outputs_for(inputs: Inputs, design: Design) -> list[str]:
    """Those that a run may write, beyond every run's."""
    names = [POINTS, SUMMARY, *([MAPS, REPORT] if inputs.mosaics else [])]
    if inputs.plot_ids:
        names += [PLOTS, REPORT, *([SEASON] if inputs.is_a_season else [])]
        names += [VARIETIES, TIDY, BREEDBASE] if "variety" in design.columns(inputs.columns) else []
    return names


def write_tables(folder: Path, summary: Summary, figures: Figures) -> None:
    pictures = []
    for name, picture in summary.pictures.items():
        cells = {column: getattr(picture, column, None) for column in COLUMNS}
        for calibration in summary.calibrations.values():
            cells |= calibration.pictures.get(name, {})
        pictures.append(cells | {"model": summary.model, "flags": flag_cell(cells["flags"])})
    write_spreadsheet(folder / COUNTS, pictures)
    if summary.plots:
        write_spreadsheet(folder / PLOTS, summary.plots)
    if summary.season:
        write_spreadsheet(folder / SEASON, summary.season)
    if summary.analysis and summary.varieties:
        write_spreadsheet(folder / VARIETIES, summary.varieties)
        write_tidy(folder / TIDY, summary.analysis)
        write_breedbase(folder / BREEDBASE, summary.analysis, summary.design.traits)
    if summary.plots or figures.densities:
        write_whole(folder / REPORT, _report(summary, figures))
    if points := [_point(tally, summary.model) for tally in summary.counts if tally.latitude is not None]:
        write_whole(folder / POINTS, json.dumps({"type": "FeatureCollection", "features": points}).encode())
    write_whole(folder / SUMMARY, json.dumps(summary.to_dict(), indent=2).encode())


def write_maps(
    folder: Path, mosaics: Mapping[str, tuple[Mosaic, Count]], plots: Mapping[str | None, PlotCounts]
) -> dict[str, Array]:
    """`mosaics` are by their stored names, and `plots` by their files. Without plots, returns the density maps."""
    grids = {}
    for name, (mosaic, result) in mosaics.items():
        if place := mosaic.georeference:
            from ricecount.results import maps

            write_whole(folder / MAPS / RESULTS_MARK, b"")  # so that a density map is never counted
            (folder / MAPS / name).parent.mkdir(parents=True, exist_ok=True)
            grids[name], side = maps.density_grid(result, place)
            maps.write_density(folder / MAPS / f"{name}{DENSITY_MAP}", grids[name], side, place, result)
            maps.write_geopackage(folder / MAPS / f"{name}{GEOPACKAGE}", result, plots.get(result.file), place)
    return {} if plots else grids


def _report(summary: Summary, figures: Figures) -> bytes:
    from ricecount.results.report import report_html  # late, as a run without plots or mosaics has none

    about = summary.to_dict() | {"failures": summary.failures}
    return report_html(about, summary.tallies, summary.analysis, figures)


def _point(tally: DatedTally, model: str) -> dict[str, object]:
    properties = {name: getattr(tally, name) for name in ("file", "count", "area_m2", "per_m2", "at_edge", "date")}
    properties |= {"model": model, "flags": flag_cell(tally.flags)}
    place = {"type": "Point", "coordinates": [tally.longitude, tally.latitude]}
    return {"type": "Feature", "geometry": place, "properties": properties}
