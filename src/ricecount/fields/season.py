"""The rows of season.csv: each plot's heading and plateau, from its curve."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from ricecount.detections import Array
from ricecount.fields.heading import STAGES, Curves, fit_curves
from ricecount.fields.rows import Row, extended, flag_cell
from ricecount.fields.series import Series

PREFIXES = dict(zip(STAGES, ("heading_10", "heading", "heading_80"), strict=True))
UNITS = {"per_m2": "per m²", "count": "per photo"}
HEADED = 0.8  # of the plateau: before that, panicles are still partly in their sheaths


@dataclass(frozen=True)
class Season:
    curves: Curves
    sown: Array  # ordinals, or NaN
    panicle_mm: Array
    rows: list[Row]


def season_of(series: Series, sown_column: str | None) -> Season:
    dated = slice(len(series.days))
    curves = fit_curves(series.days, series.values[:, dated], series.weights[:, dated])
    sown = np.array([_ordinal(cells.get(sown_column or "")) for cells in series.cells])
    is_headed = (series.weights[:, dated] > 0) & (curves.headed_by(series.days) >= HEADED)
    lengths = _medians(np.where(is_headed, series.column("panicle_mm")[:, dated], np.nan))
    margins = np.hypot(curves.plateau_margin, curves.plateau * _calibration_margins(series, is_headed))
    rows = []
    for number, plot in enumerate(series.plots):
        row: Row = {"plot": plot}
        for stage in sorted(STAGES, key=lambda stage: stage != 0.5):
            prefix, (day, low, high) = PREFIXES[stage], curves.stages[stage][number].tolist()
            row |= {f"{prefix}_date": as_date(day), f"{prefix}_low": as_date(low), f"{prefix}_high": as_date(high)}
            row |= {f"{prefix}_days": number_cell(day - sown[number], 1)} if sown_column else {}
        plateau, margin = curves.plateau[number], margins[number]
        own = [each for each, weight in zip(series.rows[number][dated], series.weights[number], strict=False) if weight]
        flags = [each["flags"].split() for each in own if each and each["flags"]]
        row |= {
            "plateau": number_cell(plateau),
            "plateau_low": number_cell(np.maximum(plateau - margin, 0)),
            "plateau_high": number_cell(plateau + margin),
            "unit": UNITS[series.measure],
            "counts": series.correction.prefix if series.correction else "raw",
            "panicle_mm": number_cell(lengths[number], 1),
            "flights": len(own),
            "flagged": len(flags),
            "reason": curves.reasons[number],
            "flags": flag_cell(flag for each in flags for flag in each),
        }
        rows.append(extended(row, series.cells[number], "book_"))
    return Season(curves, sown, lengths, rows)


def as_date(ordinal: float) -> str | None:
    return None if np.isnan(ordinal) else str(date.fromordinal(round(ordinal)))


def number_cell(value: float, digits: int = 2) -> float | None:
    return None if np.isnan(value) else round(float(value), digits)


def _ordinal(cell: str | None) -> float:
    try:
        return date.fromisoformat(cell or "").toordinal()
    except ValueError:
        return np.nan


def _medians(values: Array) -> Array:
    return np.asarray(np.ma.median(np.ma.masked_invalid(values), axis=1).filled(np.nan))


def _calibration_margins(series: Series, is_headed: Array) -> Array:
    """As shares of each plot's count. A model's error on a variety is much the same on every date."""
    if not series.correction:
        return np.zeros(len(series.plots))
    value, high = (series.column(series.correction.prefix + end)[:, : is_headed.shape[1]] for end in ("", "_high"))
    shares = _medians(np.where(is_headed & (value > 0), high / value.clip(1e-9) - 1, np.nan))
    return np.where(np.isnan(shares), np.nanmax(shares, initial=0), shares)
