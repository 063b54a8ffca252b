"""A model against a user's folder: its labels, or a table of counts made by hand."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ricecount.counting.counter import Counter
from ricecount.counting.flags import Flag
from ricecount.counting.result import Failure
from ricecount.errors import ImageError, LabelError, listing
from ricecount.evaluation.measures import Measures, count_measures, measure
from ricecount.evaluation.run import try_on
from ricecount.images.find import find_photos
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.sheet import parse_count, read_column
from ricecount.labels.source import Format, read_source

COUNT_COLUMNS = ("count", "counts", "manual", "manual count", "hand count", "true count", "panicles", "panicle count")


@dataclass(frozen=True)
class Comparison:
    photos: list[str]
    true: list[float]
    counted: list[int]
    measures: Measures
    flags: list[list[Flag]] | None = None  # each photo's, where they were looked for


def against_labels(
    counter: Counter,
    folder: Path,
    classes: Collection[str],
    only: Format | None,
    scale: float | str,
    min_score: float | None,
) -> Comparison:
    source = read_source(folder, classes, only)
    if source.faults:
        raise LabelError(listing(source.faults))
    outcomes = try_on(counter, source.photos, scale, min_score)
    true, counted = [float(len(o.truth)) for o in outcomes], [len(o.counted) for o in outcomes]
    return Comparison([o.name for o in outcomes], true, counted, measure(outcomes))


def against_counts(
    counter: Counter, folder: Path, table: Path, column: str | None, scale: float | str, min_score: float | None
) -> Comparison:
    index = PhotoIndex(photo.relative_to(folder).as_posix() for photo in find_photos(folder))
    cells = read_column(table, index, column, COUNT_COLUMNS)
    true, counted, flags, failures = [parse_count(*cell) for cell in cells.values()], [], [], []
    for result in counter.count_many((folder / name for name in cells), scale, min_score):
        if isinstance(result, Failure):
            failures.append(f"{result.file}: {result.error}")
        else:
            counted.append(result.count)
            flags.append(result.flags or [])
    if failures:
        raise ImageError(listing(failures))
    totals = {"photos": len(true), "panicles": round(sum(true))}
    measures = {**totals, **count_measures(np.array(counted), np.array(true))}
    return Comparison(list(cells), true, counted, measures, flags)
