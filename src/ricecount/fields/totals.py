"""The whole trial's figures on each date."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from ricecount.counting.result import rounded
from ricecount.fields.dating import DatedTally, in_time
from ricecount.fields.photo_plots import mean_density
from ricecount.fields.rows import Row, factor


def flight_rows(pictures: Sequence[DatedTally], plots: Sequence[Row]) -> list[Row]:
    """Where there are plots, the density is theirs: a mosaic's alleys and stray photos are left out."""
    tallies, rows = defaultdict(list), defaultdict(list)
    for tally in pictures:
        tallies[tally.date].append(tally)
    for row in plots:
        if row["per_m2"] is not None:
            rows[row.get("date")].append(row)
    flights = []
    for day in sorted(tallies, key=in_time):
        own = tallies[day]
        flight = {"date": day, "pictures": len(own), "flagged": sum(bool(tally.flags) for tally in own)}
        whole = {"per_m2": mean_density(own), "at_edge": sum(tally.at_edge or 0 for tally in own)}
        flights.append(flight | (_of_plots(rows[day]) if plots else whole))
    return flights


def _of_plots(rows: Sequence[Row]) -> Row:
    """Mosaics that show the same plots are several flights, which may be weeks apart."""
    at_edge = round(sum((row["at_edge"] or 0) * factor(row, "photos") for row in rows))
    if not rows or len({row["plot"] for row in rows}) < len(rows):
        return {"per_m2": None, "at_edge": at_edge}
    areas = [row["area_m2"] * factor(row, "photos") for row in rows]
    return {"per_m2": rounded(statistics.fmean([row["per_m2"] for row in rows], areas)), "at_edge": at_edge}
