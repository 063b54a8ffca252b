"""A model against a user's folder of labelled photos."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ricecount.counting.counter import Counter
from ricecount.counting.options import Options
from ricecount.errors import LabelError, listing, some
from ricecount.evaluation.measures import Measures, measure
from ricecount.evaluation.run import try_on
from ricecount.labels.source import Format, read_source


@dataclass(frozen=True)
class Comparison:
    rows: list[dict[str, Any]]  # of comparison.csv
    measures: Measures
    notes: list[str]  # on what was not used

    @staticmethod
    def row(name: Mapping[str, str], true: float, counted: float, cells: Mapping[str, Any]) -> dict[str, Any]:
        """`cells` are a picture's or a plot's."""
        counts = {key: int(n) if n == int(n) else n for key, n in (("true", true), ("counted", counted))}
        flags = cells["flags"] if isinstance(cells["flags"], str) else " ".join(cells["flags"] or ())
        density = {key: cells[key] for key in ("area_m2", "per_m2", "at_edge")}
        return {**name, **counts, "model": None, **density, "flags": flags}


def against_labels(
    counter: Counter,
    folder: Path,
    classes: Collection[str],
    only: Format | None,
    options: Options,
) -> Comparison:
    source = read_source(folder, classes, only)
    if source.faults:
        raise LabelError(listing(source.faults))
    notes = left_out(source.unlabelled, "labels") + source.notes
    outcomes = try_on(counter, source.photos, **dict(options))
    rows = [Comparison.row({"file": o.name}, len(o.truth), len(o.counted), vars(o.tally)) for o in outcomes]
    return Comparison(rows, measure(outcomes), notes)


def left_out(photos: list[str], lacking: str) -> list[str]:
    return [f"{len(photos)} photos have no {lacking} and were left out: {some(photos)}"] if photos else []
