"""What a trial's plots say together: each plot's traits over the season, and each variety's means."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ricecount.detections import Array
from ricecount.fields.design import Design, Role
from ricecount.fields.means import Means, adjusted_means
from ricecount.fields.rows import Row
from ricecount.fields.season import Season, as_date, number_cell, season_of
from ricecount.fields.series import Correction, Series
from ricecount.tables.table import MISSING

# What means are adjusted for: the first of these that can be told from the varieties.
GROUPINGS: tuple[tuple[Role, ...], ...] = (
    ("site", "treatment", "replicate", "block"),
    ("treatment", "replicate", "block"),
    ("site", "replicate", "block"),
    ("site", "treatment", "replicate"),
    ("replicate", "block"),
    *(("treatment", "replicate"), ("replicate",), ("block",), ("treatment",), ()),
)


@dataclass(frozen=True)
class Comparison:
    """Of the varieties, in one trait."""

    varieties: list[str]
    means: Means
    adjusted_for: list[str]  # columns of the book

    def to_dict(self) -> dict[str, Any]:
        shares = {name: getattr(self.means, name) for name in ("repeatability", "plot_repeatability")}
        return {name: share and round(share, 3) for name, share in shares.items()} | {"adjusted_for": self.adjusted_for}


@dataclass(frozen=True)
class Analysis:
    series: Series
    columns: dict[Role, str]
    season: Season | None

    @classmethod
    def of(cls, rows: Sequence[Row], design: Design, correction: Correction | None) -> Analysis:
        series = Series.of(rows, correction)
        columns = design.columns(dict.fromkeys(name for cells in series.cells for name in cells), must_exist=False)
        return cls(series, columns, season_of(series, columns.get("sown")) if series.is_a_season else None)

    @cached_property
    def traits(self) -> dict[str, Array]:
        """A value or NaN for each plot, of those that any plot has. `heading_date` is an ordinal."""
        series, traits = self.series, {}
        if season := self.season:
            heading = season.curves.stages[0.5][:, 0]
            traits = {"plateau": season.curves.plateau, "heading_date": heading, "heading_days": heading - season.sown}
        latest = traits[series.measure] = series.comparable[:, series.latest]
        lengths = np.where(np.isnan(latest), np.nan, series.column("panicle_mm")[:, series.latest])
        traits["panicle_mm"] = self.season.panicle_mm if self.season else lengths
        return {name: values for name, values in traits.items() if np.isfinite(values).any()}

    @cached_property
    def ranked_by(self) -> str | None:
        """The plateau, unless most plots have not reached it."""
        known = {
            name: np.isfinite(self.traits[name]).sum()
            for name in ("plateau", self.series.measure)
            if name in self.traits
        }
        return next((name for name, plots in known.items() if 2 * plots >= max(known.values())), None)

    def cells(self, role: Role) -> list[str]:
        """Each plot's, or empty."""
        found = (cells.get(self.columns.get(role, ""), "") for cells in self.series.cells)
        return ["" if cell in MISSING else cell for cell in found]

    @cached_property
    def varieties(self) -> list[str]:
        """Each plot's. Spellings that differ only in case or spaces are one variety, as in `IR 64` and `ir64`."""
        names, written = dict[str, str](), self.cells("variety")
        return [
            names.setdefault("".join(unicodedata.normalize("NFKC", name).casefold().split()), name) for name in written
        ]

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        """By trait."""
        is_named = np.array(list(map(bool, self.varieties)))
        used = {name: np.flatnonzero(is_named & np.isfinite(values)) for name, values in self.traits.items()}
        return {name: self._compare(self.traits[name], plots) for name, plots in used.items() if len(plots)}

    @cached_property
    def variety_rows(self) -> list[Row]:
        """Those of varieties.csv, with the highest first."""
        rows: dict[str, Row] = {}
        for name in filter(None, self.varieties):
            rows.setdefault(name, {"variety": name, "plots": 0})["plots"] += 1
        for trait, found in self.comparisons.items():
            means, numbers = found.means, {name: number for number, name in enumerate(found.varieties)}
            cell = as_date if trait == "heading_date" else number_cell
            table = np.column_stack([means.values, means.errors, means.margins, means.plots])
            for name, row in rows.items():
                mean, error, margin, plots = table[numbers[name]].tolist() if name in numbers else (np.nan,) * 3 + (0,)
                row |= {trait: cell(mean), f"{trait}_se": number_cell(error), f"{trait}_plots": int(plots)}
                row |= {f"{trait}_low": cell(mean - margin), f"{trait}_high": cell(mean + margin)}
        key = self.ranked_by or ""
        about = {"date": self.series.dates[self.series.latest]}
        about["counts"] = self.series.correction.prefix if self.series.correction else "raw"
        return sorted(
            (row | about for row in rows.values()), key=lambda row: (row.get(key) is None, -(row.get(key) or 0))
        )

    @property
    def notes(self) -> list[str]:
        series, notes = self.series, []
        if series.is_a_season and (series.weights > 0).sum(axis=1).max() == 1:
            notes.append("no plot was counted on two dates: if these days were one survey, give it one --date")
        if lacking := int((np.isnan(series.values) & np.isfinite(series.column("count"))).sum()):
            notes.append(f"{lacking} rows of plots.csv have no area, and are left out of curves and means")
        found = self.comparisons.get(self.ranked_by or "")
        blocking: tuple[Role, ...] = ("replicate", "block")
        varied = [self.columns[role] for role in blocking if len(set(self.cells(role))) > 1]
        if found and (unused := [name for name in varied if name not in found.adjusted_for]):
            notes.append(f"means are not adjusted for {' or '.join(unused)}, as too few varieties are in several")
        return notes

    def _compare(self, values: Array, plots: Array) -> Comparison:
        names, variety = np.unique(np.array(self.varieties)[plots], return_inverse=True)
        levels = {role: np.unique(np.array(self.cells(role))[plots], return_inverse=True)[1] for role in GROUPINGS[0]}
        for roles in dict.fromkeys(tuple(role for role in each if levels[role].any()) for each in GROUPINGS):
            keys = np.column_stack([np.zeros(len(plots), int), *(levels[role] for role in roles)])
            if means := adjusted_means(values[plots], variety, np.unique(keys, axis=0, return_inverse=True)[1]):
                break
        assert means  # with one block there always are
        return Comparison(names.tolist(), means, [self.columns[role] for role in roles])
