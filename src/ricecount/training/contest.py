"""Whether a new model counts better than the champion, by more than chance."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ricecount.bundle import Bundle
from ricecount.counting.counter import Counter
from ricecount.detections import Array
from ricecount.evaluation.held_out import CrossValidation, has_learnt, held_out_errors
from ricecount.evaluation.measures import rmse
from ricecount.evaluation.tune import tune_thresholds
from ricecount.labels.folder import LabelledPhoto

CHANCE = 0.1  # how often a model that is no better may pass for better
AS_ACCURATE = 1.03
AS_FAST = 1.2  # timings closer than this are noise


@dataclass(frozen=True, eq=False)
class Entry:
    bundle: Bundle
    errors: Array  # of the count in each block
    fine_errors: Array  # in smaller blocks, where fewer misses and false boxes cancel
    seconds: float

    @property
    def rmse(self) -> float:
        return rmse(self.errors)


@dataclass(frozen=True)
class Contest:
    holders: list[Entry]  # the champion, if there is one; then the same with today's thresholds, if they differ
    challengers: list[Entry]
    photos: int

    @property
    def winner(self) -> Entry:
        accurate = [e for e in self.challengers if e.rmse <= AS_ACCURATE * min(e.rmse for e in self.challengers)]
        fast = [entry for entry in accurate if entry.seconds <= AS_FAST * min(e.seconds for e in accurate)]
        best = min(fast, key=lambda entry: entry.rmse)
        if not self.holders:
            return best
        first, tuned, least = self.holders[0], self.holders[-1], min(entry.rmse for entry in self.holders)
        holder = tuned if beats(tuned.errors, first.errors) else first
        # Small blocks tell two networks apart far more surely. They cannot judge a threshold: they favour a high one.
        is_better = best.rmse < least and beats(best.fine_errors, holder.fine_errors)
        is_as_good = best.rmse <= AS_ACCURATE * least and AS_FAST * best.seconds < holder.seconds
        return best if is_better or is_as_good else holder

    def describe(self) -> str:
        remarks = ["", " (the champion)", " (the champion, tuned again)"]
        entries = [*enumerate(self.holders, 1), *((0, entry) for entry in self.challengers)]
        lines = [f"Count RMSE in {len(self.winner.errors)} blocks of {self.photos} held-out photos:"]
        lines += [f"  {e.rmse:6.2f}  {e.bundle.label}{remarks[n]}, {1000 * e.seconds:.0f} ms" for n, e in entries]
        if self.holders and self.winner is self.holders[0]:
            lines.append(f"Nothing is better by more than chance, so the error stays {self.winner.rmse:.2f}.")
        elif self.holders:
            lines.append(f"The error was {self.holders[0].rmse:.2f} before, and is {self.winner.rmse:.2f} after.")
        return "\n".join(lines)


def beats(ours: Array, theirs: Array) -> bool:
    """A paired permutation test of the squared errors."""
    gains, rng = np.square(theirs) - np.square(ours), np.random.default_rng(0)
    swapped = rng.integers(2, size=(2000, len(gains)), dtype=bool)
    return bool((swapped @ gains <= 0).mean() < CHANCE)  # with these swapped, the gain would be as large


def hold_contest(
    champion: Bundle | None,
    challengers: Sequence[Bundle],
    validation: Sequence[LabelledPhoto],
    training: Sequence[LabelledPhoto],
) -> Contest:
    """Those of the `training` photos count too for which every model has a count made without learning them."""
    for bundle in [champion, *challengers] if champion else challengers:
        ground, validated = bundle.card.training.get("ground", ()), CrossValidation.read(bundle.folder)
        training = [p for p in training if validated.counted_in(p) is not None or not has_learnt(ground, p)]
    photos, holders = [*validation, *training], []
    if champion:
        counter = Counter.open(champion, "cpu")
        unseen = [*validation, *(photo for photo in training if not has_learnt(counter.trained_on, photo))]
        only_score = bool(training) or all(bundle.card.is_adapted for bundle in challengers)
        thresholds = tune_thresholds(counter, unseen, only_score)
        holders.append(champion)
        if thresholds and thresholds != counter.thresholds:
            holders.append(champion.changed(thresholds=thresholds, figures={}))  # they were the old thresholds'
    return Contest([_enter(b, photos) for b in holders], [_enter(b, photos) for b in challengers], len(photos))


def _enter(bundle: Bundle, photos: Sequence[LabelledPhoto]) -> Entry:
    counter, picture = Counter.open(bundle, "cpu"), np.zeros((2048, 2048, 3), np.uint8)
    errors, times = held_out_errors(counter, CrossValidation.read(bundle.folder), photos), []
    for _ in range(5):
        counter.count(picture, counter.geometry.scale)
        times.append(time.process_time())  # other programs change this far less than the clock
    return Entry(bundle, *errors, float(np.diff(times).mean()))
