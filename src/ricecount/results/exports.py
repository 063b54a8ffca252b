"""Each plot's traits for other programs: a tidy table for R, and observations for BreedBase."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from ricecount.fields.analysis import Analysis
from ricecount.fields.design import Role
from ricecount.fields.layout import places_of
from ricecount.fields.season import as_date, number_cell
from ricecount.results.table import spreadsheet

FACTORS: dict[Role, str] = {"replicate": "rep", "block": "block", "treatment": "treatment", "site": "site"}


def write_tidy(path: Path, analysis: Analysis) -> None:
    """A row for each plot, with names that R takes as they are, and a column for each flight."""
    series = analysis.series
    columns: dict[str, list[str] | list[int | None] | list[float | None] | list[str | None]]
    columns = {"plot": series.plots, "genotype": analysis.varieties}
    columns |= {name: analysis.cells(role) for role, name in FACTORS.items() if role in analysis.columns}
    if any(places := places_of(series.cells)):
        columns |= {
            name: [place[axis] if place else None for place in places] for axis, name in enumerate(("row", "col"))
        }
    columns |= _numbers(analysis)
    if "heading_date" in analysis.traits:
        columns["heading_date"] = list(map(as_date, analysis.traits["heading_date"]))
    for number, day in enumerate(series.dates if series.dates[1:] else ()):
        name = f"{series.measure}_{(day or 'flight').replace('-', '')}"
        columns[name if day and name not in columns else f"{name}_{number + 1}"] = list(
            map(number_cell, series.comparable[:, number])
        )
    with spreadsheet(path, list(columns), for_excel=False) as add_row:
        for cells in zip(*columns.values(), strict=True):
            add_row("NA" if cell in (None, "") else cell for cell in cells)


def write_breedbase(path: Path, analysis: Analysis, headings: Mapping[str, str]) -> None:
    """Its simple spreadsheet. It refuses a trait that it does not know, so with `headings` only those go in."""
    traits = {
        headings.get(name, name): cells
        for name, cells in _numbers(analysis).items()
        if name in headings or not headings
    }
    units = [unit or plot for unit, plot in zip(analysis.cells("unit"), analysis.series.plots, strict=True)]
    with spreadsheet(path, ["observationunit_name", *traits], for_excel=False) as add_row:
        for unit, *cells in zip(units, *traits.values(), strict=True):
            if any(cell is not None for cell in cells):
                add_row([unit, *cells])


def _numbers(analysis: Analysis) -> dict[str, list[float | None]]:
    """The heading date is a day of the first flight's year."""
    traits = dict(analysis.traits)
    if "heading_date" in traits:
        new_year = date.fromordinal(int(analysis.series.days[0])).replace(month=1, day=1).toordinal()
        traits["heading_day_of_year"] = traits.pop("heading_date") - new_year + 1
    return {name: list(map(number_cell, values)) for name, values in traits.items()}
