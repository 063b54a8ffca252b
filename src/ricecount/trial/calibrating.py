"""Adds to a run what the counts made by hand in its folder say about it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ricecount.calibration.answers import SQUARES, read_answers
from ricecount.calibration.cells import NO_PLOT
from ricecount.calibration.draws import DRAWS, Draws
from ricecount.calibration.estimate import check_typing, weigh
from ricecount.calibration.groups import Corrections, Sample, correct_groups
from ricecount.calibration.hand_counts import HandCount
from ricecount.calibration.pairs import ModelCounts, pair_counts
from ricecount.calibration.ratio import Ratio, plain_ratio, sample_needed
from ricecount.calibration.result import VISIBLE, WITH_HIDDEN, Calibration, columns_for, correlation_of, ranks_poorly
from ricecount.detections import Array
from ricecount.errors import LabelError, some
from ricecount.fields.rows import Row, extended, factor, split
from ricecount.trial.folder import Folder
from ricecount.trial.squares import SampledGround, record_of
from ricecount.trial.summary import Summary

FEWEST_SAMPLES = 5


@dataclass(frozen=True)
class _Estimate:
    source: str
    ratio: Ratio
    sample: Sample
    weights: Array
    population: float
    pictures: Corrections
    plots: Corrections | None
    not_counted: list[str]


class _TooFewError(LabelError):
    pass


def calibrated(
    folder: Folder, summary: Summary, visible: Sequence[HandCount], in_field: Sequence[HandCount], precision: float
) -> Summary:
    """Squares come before a table of what shows in the pictures, as only they were chosen at random."""
    notes, draws, shown = list(summary.notes), Draws.read(folder.calibration / DRAWS), None
    if not (draws.draws or visible or in_field):
        raise LabelError(f"{folder.root} has no squares: draw some with --draw 30, or give a table with --counts")
    try:
        shown = _from_squares(folder, summary, draws, notes) if draws.draws else None
    except _TooFewError as error:
        if not (visible or in_field):
            raise
        notes.append(str(error))
    if shown and visible:
        notes.append("the table of counts is not used, as there are counted squares")
    elif visible:
        shown = _from_table(folder, summary, visible, False, notes)
    hidden = _from_table(folder, summary, in_field, True, notes) if in_field else None
    first = _calibration(summary, shown, VISIBLE, precision) if shown else None
    second = _calibration(summary, hidden, WITH_HIDDEN, precision) if hidden else None
    found = [each for each in (first, second) if each]
    plots = [_with_columns(row, [each.plots[number] for each in found]) for number, row in enumerate(summary.plots)]
    return replace(summary, plots=plots, notes=notes, calibration=first, with_hidden=second)


def _from_squares(folder: Folder, summary: Summary, draws: Draws, notes: list[str]) -> _Estimate:
    answers = read_answers(folder.calibration, draws.squares, notes)
    ground = SampledGround(folder, summary, draws)
    cells, places = ground.cells, {n: index for n, index in ground.places.items() if not ground.is_trained_on[index]}
    unused = {
        "are of other pictures or outlines than the last run's": [
            s.name for s in draws.squares if s.name not in ground.places
        ],
        f"trained {summary.model}, and would flatter it": [name for name in ground.places if name not in places],
    }
    remarks = [f"{len(names)} squares {why}, and are not used: {some(names)}" for why, names in unused.items() if names]
    counts = {name: answer.count for name, answer in answers.items() if name in places}
    if len(counts) < min(FEWEST_SAMPLES, max(len(cells.area), 2)):
        lack = f"{len(counts)} squares are counted, and {FEWEST_SAMPLES} are needed"
        advice = f"fill in {folder.calibration / SQUARES}" if len(counts) < len(places) else "draw more with --draw"
        raise _TooFewError("; ".join([*remarks, f"{lack}: {advice}"]))
    check_typing(answers, {name: cells.counted[places[name]] for name in counts})
    squares = weigh(cells, draws, places, counts)
    _check_something_counted(cells.counted[squares.index])
    notes += remarks
    if not squares.covered.all():
        notes.append("pictures or plots that came after the counted squares are not calibrated: draw more with --draw")
    ratio, missing = squares.ratio(), [name for name in places if name not in counts]
    pictures = squares.by_group(ratio, cells.picture, len(ground.names))
    plots = (
        squares.by_group(ratio, cells.plot, len(summary.plots)) if (cells.plot[squares.covered] >= 0).any() else None
    )
    sample = squares.sample(cells.picture)
    return _Estimate("squares", ratio, sample, squares.weights, int(squares.covered.sum()), pictures, plots, missing)


def _from_table(
    folder: Folder, summary: Summary, hand: Sequence[HandCount], in_field: bool, notes: list[str]
) -> _Estimate:
    model = ModelCounts(summary.tallies, summary.plots, lambda name: record_of(folder, summary, name).result)
    pairs = pair_counts(hand, model, in_field, notes)
    source = "plots" if pairs[0].picture is None else "photos"
    if len(pairs) < FEWEST_SAMPLES:
        raise LabelError(f"{len(pairs)} {source} have counts made by hand, and {FEWEST_SAMPLES} are needed")
    true, counted, share = np.array([(pair.true, pair.counted, pair.share) for pair in pairs]).T
    _check_something_counted(counted)
    weights, numbers = np.ones(len(pairs)), {name: number for number, name in enumerate(summary.tallies)}
    ratio = plain_ratio(true, counted, weights, weights)
    pictures, plots = _totals(list(map(vars, summary.counts))), _totals(summary.plots)
    picture = np.array([numbers.get(pair.picture or "", -1) for pair in pairs])
    plot = np.array([_plot_of(summary, pair.picture) if pair.plot is None else pair.plot for pair in pairs])
    size = share * [plots[1, pair.plot] if n < 0 else pictures[1, n] for pair, n in zip(pairs, picture, strict=True)]
    by_picture = correct_groups(sample := Sample(true, counted, size, picture), ratio, *pictures)
    by_plot = correct_groups(replace(sample, group=plot), ratio, *plots) if plots.any() else None
    return _Estimate(source, ratio, sample, weights, math.inf, by_picture, by_plot, [])


def _totals(rows: Sequence[Row]) -> Array:
    """Their counts, and their areas if all have one."""
    has_areas = all(row["area_m2"] for row in rows if row["count"] is not None)
    totals = [(0, 0) if row["count"] is None else (row["count"], row["area_m2"] if has_areas else 1) for row in rows]
    return np.array(totals, float).reshape(-1, 2).T


def _plot_of(summary: Summary, picture: str | None) -> int:
    return next((plot for plot, outline in summary.outlines.get(picture or "", []) if outline is None), NO_PLOT)


def _check_something_counted(counted: Array) -> None:
    if not counted.any():
        raise LabelError("the model counts nothing where you counted, so there is no ratio: adapt it, or count more")


def _calibration(summary: Summary, estimate: _Estimate, prefix: str, precision: float) -> Calibration:
    ratio, samples, tallies = estimate.ratio, len(estimate.weights), list(map(vars, summary.counts))
    pictures = columns_for(prefix, tallies, ratio, estimate.pictures, np.ones(len(tallies)))
    plots: list[Row] = [{} for _ in summary.plots]
    if estimate.plots:
        parts = [factor(row, "photos") or 1 if estimate.source == "squares" else 1 for row in summary.plots]
        plots = columns_for(prefix, summary.plots, ratio, estimate.plots, np.array(parts))
    correlation = correlation_of(estimate.sample, estimate.weights)
    low, high = (round(max(ratio.value + side * ratio.margin, 0), 4) for side in (-1, 1))
    return Calibration(
        round(ratio.value, 4),
        low,
        high,
        estimate.source,
        samples,
        correlation,
        ranks_poorly(correlation, estimate.plots or estimate.pictures),
        precision,
        sample_needed(ratio, samples, estimate.population, precision / 100) - samples,
        estimate.not_counted,
        dict(zip(summary.tallies, pictures, strict=True)),
        plots,
    )


def _with_columns(row: Row, added: Sequence[Row]) -> Row:
    """They come after ricecount's own, and before the book's."""
    own, others = split(row)
    return extended(own | {name: cell for cells in added for name, cell in cells.items()}, others, "book_")
