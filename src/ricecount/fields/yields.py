"""The grain that a panicle bears, from a field book's yield components."""

import re
import statistics
import unicodedata

from ricecount.errors import FieldError, listing
from ricecount.tables.headings import unit_after
from ricecount.tables.long import BETWEEN_VALUES
from ricecount.tables.table import MISSING, Table

# Patterns for tidied headings. Filled grains are not among them, as the setting rate is already in those.
COMPONENTS = {
    "grains_per_panicle": "(total|noof|numberof)?(grains?|spikelets?)(number|no)?(per)?panicle|grains|gpp|spp",
    "seed_setting_rate": "seedset(ting)?(rate|percentage)?|settingrate|ssr",
    "thousand_grain_weight": "(thousand|1000)(grain|kernel|seed)s?(weight|wt)|tgw|tkw",
}
GRAMS = {"": 1, "g": 1, "gram": 1, "grams": 1, "kg": 1000, "mg": 0.001}
LIGHTEST, HEAVIEST = 1, 200  # grams a thousand grains: far beyond any rice or wheat

Number = tuple[float, str]  # with the unit that its cell gives


def panicle_masses(table: Table) -> tuple[dict[str, float] | None, list[str]]:
    """Grams of grain for the rows that have all three components, or None if the table lacks one; and notes."""
    found = {
        component: {
            name: unit for name, given in table.heading.items() if (unit := unit_after(pattern, given)) is not None
        }
        for component, pattern in COMPONENTS.items()
    }
    if missing := [component for component, columns in found.items() if not columns]:
        return None, [f"{table.where}: there is no yield without a column {missing[0]}"] if len(missing) == 1 else []
    if repeated := next((columns for columns in found.values() if len(columns) > 1), None):
        return None, [f"{table.where}: there is no yield, as it could come from {' or '.join(repeated)}"]
    (grains, _), (setting, rate_unit), (weight, weight_unit) = (next(iter(each.items())) for each in found.values())
    faults, notes = list[str](), list[str]()
    counts = {place: count for place, (count, _) in _numbers(table, grains, "", faults).items()}
    rates = _numbers(table, setting, "%", faults)
    shares = _shares(rates, f"{table.where}: {setting}", faults)
    if rate_unit in ("percent", "pct") and any(0 < rate == shares[place] for place, (rate, _) in rates.items()):
        notes.append(f"{table.where}: no value of {setting} is over 1, so they are read as shares: 0.85 is 85%")
    if weight_unit not in GRAMS:
        raise FieldError(f"{table.where}: the unit of {weight} is not known; give it in g, kg or mg")
    weights = _numbers(table, weight, "[km]?g", faults)
    grams = {place: value * GRAMS[unit or weight_unit] for place, (value, unit) in weights.items()}
    faults += [
        f"{place}: {weight} makes a thousand grains weigh {value:g} g; check its unit"
        for place, value in grams.items()
        if value and not LIGHTEST <= value <= HEAVIEST
    ]
    if faults:
        raise FieldError(listing(faults))
    complete = counts.keys() & shares.keys() & grams.keys()
    return {place: counts[place] * shares[place] * grams[place] / 1000 for place in complete}, notes


def _shares(rates: dict[str, Number], column: str, faults: list[str]) -> dict[str, float]:
    in_percent = {place: rate > 1 or bool(unit) for place, (rate, unit) in rates.items() if rate}
    if len(set(in_percent.values())) > 1:
        place = min(in_percent, key=in_percent.__getitem__)
        faults.append(f"{column} mixes shares and percentages; use one, or write % after the value in {place}")
    faults += [f"{place}: a seed-setting rate cannot be {rate:g}%" for place, (rate, _) in rates.items() if rate > 100]
    return {place: rate / 100 if in_percent.get(place) else rate for place, (rate, _) in rates.items()}


def _numbers(table: Table, column: str, units: str, faults: list[str]) -> dict[str, Number]:
    """A comma is a decimal one, as no component reaches a thousand. Repeated scores are averaged."""
    numbers, pattern = {}, re.compile(rf"(\d*[.,]?\d+(?:[eE][+-]?0?\d)?)\s*({units})?")
    for place, cells in table.rows.items():
        texts = [text for text in cells[column].split(BETWEEN_VALUES) if text not in MISSING]
        found = [match for text in texts if (match := pattern.fullmatch(unicodedata.normalize("NFKC", text)))]
        if len(found) < len(texts) or len({match[2] for match in found}) > 1:
            faults.append(f"{place}: {column} is {cells[column]!r}; leave it empty if there is none")
        elif found:
            numbers[place] = statistics.fmean(float(match[1].replace(",", ".")) for match in found), found[0][2] or ""
    return numbers
