"""A field book: a table with a row for each plot, or for each photo of a plot."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from ricecount.errors import FieldError, listing
from ricecount.fields.ids import ID_COLUMNS
from ricecount.labels.sheet import MISSING, PHOTO_COLUMNS, Table, find_tables, tidy

FILE_COLUMNS = tuple(name for name in PHOTO_COLUMNS if name != "name")  # in a book, that is a variety's or a plot's
# Headings, without units or punctuation.
GRAINS = r"(filled )?(grains?|spikelets?)( number| no)? (per )?panicle|grains|gpp|spp"
SETTING = r"seed set(ting)?( rate| percentage)?|setting rate|ssr"
WEIGHT = r"(thousand|1000|1 000) (grain|kernel|seed) weight|tgw|tkw"


@dataclass(frozen=True)
class Entry:
    place: str
    plot: str
    photo: str
    cells: dict[str, str]  # the other columns
    grams_a_panicle: float | None


@dataclass(frozen=True)
class Book:
    path: Path
    entries: list[Entry]
    gives_yield: bool
    notes: list[str]


def read_book(path: Path, id_column: str | None) -> Book:
    id_names = [id_column] if id_column else ID_COLUMNS
    faults: list[str] = []
    kinds = f"plots ({id_column or 'plot, plot_id or id; or name it with --book-column'})"
    entries, notes, gives_yield = [], [], False
    for table in find_tables(path, [*id_names, *([] if id_column else FILE_COLUMNS)], kinds, faults):
        plot, photo = table.find(id_names), table.find(FILE_COLUMNS)
        traits = [_trait_column(table, pattern) for pattern in (GRAINS, SETTING, WEIGHT)]
        if None not in traits:
            gives_yield = True
        elif traits.count(None) == 1:
            notes.append(f"{table.where}: yield needs grains_per_panicle, seed_setting_rate and thousand_grain_weight")
        names, masses = _distinct(table.heading), _panicle_masses(table, traits, faults)
        for place, cells in table.rows.items():
            plot_id, file = ("" if key is None else cells[key] for key in (plot, photo))
            kept = {
                name: _with_decimal_point(cell) if table.has_decimal_commas else cell
                for position, (name, cell) in enumerate(zip(names, cells, strict=True))
                if position not in (plot, photo) and (table.heading[position] or cell)
            }
            if plot_id or file:
                entries.append(Entry(place, plot_id or file, file, kept, masses.get(place)))
            else:
                notes.append(f"{place} names no plot, and is left out")
    if faults or not entries:
        raise FieldError(listing(faults or [f"{path} lists no plots"]))
    return Book(path, entries, gives_yield, notes)


def _trait_column(table: Table, pattern: str) -> int | None:
    for position, heading in enumerate(table.heading):
        words = tidy(re.sub(r"\(.*\)|\[.*\]|\W", " ", heading))
        if re.fullmatch(f"({pattern})( g| pct| percent)?", words):
            return position
    return None


def _panicle_masses(table: Table, traits: list[int | None], faults: list[str]) -> dict[str, float]:
    """Grams of grain, for the rows that have all three traits."""
    grains, setting, weight = traits
    if grains is None or setting is None or weight is None:
        return {}
    counts, rates, weights = (_numbers(table, column, faults) for column in (grains, setting, weight))
    in_percent = {place: rate > 1 or "%" in table.rows[place][setting] for place, rate in rates.items() if rate}
    if len(set(in_percent.values())) > 1 and "%" not in table.heading[setting]:
        faults.append(f"{table.where}: {table.heading[setting]} mixes shares and percentages; use one, or write %")
    whole = 100 if any(in_percent.values()) else 1
    faults += [f"{place}: a seed-setting rate cannot be {rate:g}%" for place, rate in rates.items() if rate > 100]
    complete = counts.keys() & rates.keys() & weights.keys()
    return {place: counts[place] * rates[place] / whole * weights[place] / 1000 for place in complete}


def _numbers(table: Table, column: int, faults: list[str]) -> dict[str, float]:
    """None of the traits reaches a thousand, so a comma is a decimal one."""
    numbers = {}
    for place, cells in table.rows.items():
        if found := re.fullmatch(
            r"(\d*[.,]?\d+([eE][+-]?0?\d)?)\s*[%g]?", unicodedata.normalize("NFKC", cells[column])
        ):
            numbers[place] = float(found[1].replace(",", "."))
        elif cells[column] not in (*MISSING, "-", ".", "N/A", "n/a", "NaN"):
            faults.append(f"{place}: {table.heading[column]} is {cells[column]!r}; leave it empty if there is none")
    return numbers


def _with_decimal_point(cell: str) -> str:
    return cell.replace(",", ".") if re.fullmatch(r"-?\d+,\d+", cell) else cell


def _distinct(heading: list[str]) -> list[str]:
    return [
        name if name and name not in heading[:position] else f"{name or 'column'}_{position + 1}"
        for position, name in enumerate(heading)
    ]
