"""A model against a user's folder: its labels, or a table of counts made by hand."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ricecount.counting.counter import Counter
from ricecount.counting.options import Options
from ricecount.counting.result import Failure, Tally
from ricecount.errors import ImageError, LabelError, listing, some
from ricecount.evaluation.measures import Measures, count_measures, measure
from ricecount.evaluation.run import try_on
from ricecount.images.find import find_photos
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.sheet import parse_count, read_column
from ricecount.labels.source import Format, read_source

COUNT_COLUMNS = (
    *("count", "counts", "manual", "manual count", "hand count", "true count", "heads", "head count"),
    *("panicles", "panicle count", "panicle number", "number of panicles", "no of panicles", "n panicles"),
)


@dataclass(frozen=True)
class Comparison:
    photos: list[str]
    true: list[float]
    counted: list[Tally]
    measures: Measures
    notes: list[str]  # on what was not used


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
    notes = _left_out(source.unlabelled, "labels") + source.notes
    outcomes = try_on(counter, source.photos, **dict(options))
    true, counted = [float(len(o.truth)) for o in outcomes], [o.tally for o in outcomes if o.tally]
    return Comparison([o.name for o in outcomes], true, counted, measure(outcomes), notes)


def against_counts(counter: Counter, folder: Path, table: Path, column: str | None, options: Options) -> Comparison:
    names, notes = [photo.relative_to(folder).as_posix() for photo in find_photos(folder)], list[str]()
    cells = read_column(table, PhotoIndex(names), column, COUNT_COLUMNS, notes)
    notes += _left_out([name for name in names if name not in cells], "count")
    true, counted, failures = [parse_count(*cell) for cell in cells.values()], [], []
    for result in counter.count_many((folder / name for name in cells), **dict(options)):
        if isinstance(result, Failure):
            failures.append(f"{result.file}: {result.error}")
        else:
            counted.append(Tally.of(result))
    if failures:
        raise ImageError(listing(failures))
    totals = {"photos": len(true), "panicles": round(sum(true))}
    measures = {**totals, **count_measures(np.array([tally.count for tally in counted]), np.array(true))}
    return Comparison(list(cells), true, counted, measures, notes)


def _left_out(photos: list[str], lacking: str) -> list[str]:
    return [f"{len(photos)} photos have no {lacking} and were left out: {some(photos)}"] if photos else []
