"""One HTML file, which needs nothing else: the trial's best and worst, its map, varieties, plots and curves.

It reads without scripts, as in a phone's preview. They add sorting and the choice of a flight.
"""

import base64
import hashlib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ricecount.counting.flags import MEANINGS
from ricecount.fields.analysis import Analysis
from ricecount.fields.dating import DatedTally
from ricecount.fields.rows import Row, flag_cell, is_covered, split
from ricecount.fields.season import UNITS
from ricecount.results.colours import Key
from ricecount.results.curves import Axes
from ricecount.results.field_map import heat_map, plot_shapes
from ricecount.results.figures import Figures
from ricecount.tables.dates import MONTHS

NAMED = 3  # best and worst
MANY_PLOTS = 100  # from here on, the browser lays out only the cards in view


def report_html(
    about: Mapping[str, Any], pictures: Mapping[str, DatedTally], analysis: Analysis | None, figures: Figures
) -> bytes:
    """`about` is what summary.json holds, and the `failures`."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters |= {"day": _day, "number": _number, "sentence": lambda text: text[:1].upper() + text[1:]}
    script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    remarks: dict[str, list[str]] = {}
    for name, tally in pictures.items():
        if tally.note:
            remarks.setdefault(tally.note, []).append(name)
    page = environment.get_template("report.html").render(
        about=about,
        remarks=remarks,
        meanings=MEANINGS,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **(_of_plots(analysis, figures) if analysis else _of_mosaics(pictures, figures)),
    )
    return page.encode(errors="replace")


def _of_mosaics(pictures: Mapping[str, DatedTally], figures: Figures) -> dict[str, Any]:
    grids = {name: np.array(grid, float) for name, grid in figures.densities.items()}
    key = Key.reaching(*grids.values())
    mosaics = [{"name": name, "tally": pictures[name], "map": heat_map(grid, key)} for name, grid in grids.items()]
    return {"key": key, "unit": UNITS["per_m2"], "mosaics": mosaics}


def _of_plots(analysis: Analysis, figures: Figures) -> dict[str, Any]:
    series, season, trait = analysis.series, analysis.season, analysis.ranked_by
    # What the map can show: each flight, and the plateau.
    layers = list(series.comparable.T) + ([analysis.traits["plateau"]] if "plateau" in analysis.traits else [])
    key, shown = Key.reaching(*layers), len(layers) - 1 if trait == "plateau" else series.latest
    axes, (view, shapes) = Axes.of(series, key.high) if season else None, plot_shapes(series, figures.outlines)
    plots: list[Row] = []
    for number, (plot, rows) in enumerate(zip(series.plots, series.rows, strict=True)):
        picture, value, own = figures.pictures.get(plot), layers[shown][number], [row for row in rows if row]
        row = rows[series.latest] or (None if series.dates[1:] else own[0])
        plots.append(
            {
                "number": number,
                "id": plot,
                "variety": analysis.varieties[number],
                "value": None if np.isnan(value) else float(value),
                "fill": key.fill(value),
                "shape": shapes.get(plot),
                "row": row and split(row)[0],
                "is_partial": bool(row and row["count"] is not None and not is_covered(row)),
                "season": season.rows[number] if season else None,
                "curve": axes.drawing(series, season.curves, number) if season and axes else None,
                "flags": flag_cell(flag for each in own for flag in each["flags"].split()),
                "picture": picture,
                "cells": {name: cell for name, cell in series.cells[number].items() if cell},
            }
        )
    return {
        "key": key,
        "unit": UNITS[series.measure],
        "analysis": analysis,
        "series": series,
        "trait": trait,
        "axes": axes,
        "view": view,
        "shown": shown,
        "layers": [[None if np.isnan(value) else round(value, 1) for value in layer.tolist()] for layer in layers],
        "plots": plots,
        "is_large": len(plots) >= MANY_PLOTS,
        "ranked_plots": (ranked := sorted(plots, key=lambda plot: (plot["value"] is None, -(plot["value"] or 0)))),
        "plot_ends": _ends(ranked, "value"),
        "variety_ends": _ends(analysis.variety_rows, trait or ""),
    }


def _ends(ranked: list[Row], column: str) -> dict[str, list[Row]]:
    known = [row for row in ranked if row.get(column) is not None]
    named = min(NAMED, len(known) // 2)
    return {"Best": known[:named], "Worst": known[::-1][:named]} if named else {}


def _day(iso: str | None, with_year: bool = True) -> str:
    if not iso:
        return ""
    day = date.fromisoformat(iso)
    month = MONTHS[day.month - 1][:3].title()  # whatever the locale
    return f"{day.day}\N{NO-BREAK SPACE}{month}" + f"\N{NO-BREAK SPACE}{day.year}" * with_year


def _number(value: float | None, digits: int | None = None) -> str:
    """Never with an exponent. Without `digits`, it keeps about three figures."""
    if not isinstance(value, int | float) or value != value:
        return ""
    if digits is None:
        digits = 0 if abs(value) >= 1000 or isinstance(value, int) else 1 if abs(value) >= 10 or not value else 2
    return f"{value:,.{digits}f}"
