"""A model against a table of counts made by hand, for photos, plots or quadrats."""

from pathlib import Path
from typing import Any

import numpy as np

from ricecount.calibration.hand_counts import find_count_tables, plot_columns, read_hand_counts
from ricecount.calibration.pairs import ModelCounts, pair_counts
from ricecount.counting.counter import Counter
from ricecount.counting.jobs import for_each
from ricecount.counting.options import Options
from ricecount.counting.result import Count, Failure, rounded
from ricecount.errors import ImageError, listing
from ricecount.evaluation.compare import Comparison, left_out
from ricecount.evaluation.measures import count_measures
from ricecount.fields.book import Book, Entry
from ricecount.fields.dating import DatedTally
from ricecount.images.find import gather_photos
from ricecount.trial.inputs import Inputs, PlotFiles


def against_counts(
    counter: Counter, dataset: Path, table: Path, column: str | None, in_field: bool, options: Options, files: PlotFiles
) -> Comparison:
    """Without outlines or a book, photos are joined with a table by plot as they would be with a book."""
    root, notes = dataset if dataset.is_dir() else dataset.parent, list[str]()
    paths = {path.relative_to(root).as_posix(): path for path in gather_photos([dataset])}
    book = _plots_in(table)
    inputs = Inputs([dataset], options, files, book) if book or files.plots or files.book else None
    plot_ids, flights = (inputs.plot_ids, set(filter(None, inputs.dates.values()))) if inputs else ([], set())
    hand = read_hand_counts(table, paths, plot_ids, column, notes, flights)
    if not (inputs and any(count.plot for count in hand)):
        named = {count.file for count in hand}
        notes += left_out([name for name in paths if name not in named], "count")
        inputs = Inputs(
            [path for name, path in paths.items() if name in named], options, PlotFiles(regions=files.regions)
        )

    results = list(for_each(counter.attempt, inputs.jobs))
    if failures := [f"{result.file}: {result.error}" for result in results if isinstance(result, Failure)]:
        raise ImageError(listing(failures))
    counted = [(job, result) for job, result in zip(inputs.jobs, results, strict=True) if isinstance(result, Count)]
    found = {Path(str(result.file)).relative_to(root).as_posix(): result for _, result in counted}
    tallies = {name: DatedTally.on(inputs.dates[Path(str(result.file))], result) for name, result in found.items()}
    mosaics = [(inputs.mosaics[job.name], result) for job, result in counted if job.is_mosaic]
    plots = inputs.plot_rows(list(tallies.values()), mosaics, counter.model)[0]

    pairs = pair_counts(hand, ModelCounts(tallies, plots, found.__getitem__), in_field, notes)
    per_m2 = all(pair.area_m2 for pair in pairs)  # quadrats of unlike sizes would agree by their sizes alone
    rows: list[dict[str, Any]] = []
    for pair in pairs:
        own = vars(tallies[str(pair.picture)]) | {"file": pair.picture} if pair.plot is None else plots[pair.plot]
        area, name = (per_m2 and pair.area_m2) or 1, "file" if pair.plot is None else "plot"
        rows.append(
            Comparison.row(
                {name: str(own[name])} | ({"date": own["date"] or ""} if inputs.is_a_season else {}),
                rounded(pair.true / area),
                rounded(pair.counted / area),
                own,
            )
        )
    true, model = (np.array([row[key] for row in rows], float) for key in ("true", "counted"))
    measures = {
        "photos" if pairs[0].plot is None else "plots": len(pairs),
        "panicles": round(sum(p.true for p in pairs)),
    }
    shown = {"visible_share": float(model.sum() / true.sum()) if true.any() else None} if in_field else {}
    notes += ["the counts are compared per m²"] if per_m2 else []
    notes += ["counts made in the field include hidden panicles, which no model sees"] if in_field else []
    return Comparison(rows, {**measures, **count_measures(model, true), **shown}, inputs.notes + notes)


def _plots_in(path: Path) -> Book | None:
    plots = [
        cells[column] for t in find_count_tables(path) for column in plot_columns(t)[:1] for cells in t.rows.values()
    ]
    entries = [Entry(str(path), {"plot": plot}, None) for plot in dict.fromkeys(filter(None, plots))]
    return Book(path, ["plot"], entries, "plot", False, []) if entries else None
