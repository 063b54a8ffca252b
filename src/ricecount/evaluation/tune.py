"""Chooses the thresholds that give the least count error on validation photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ricecount.bundle import Thresholds
from ricecount.cores import map_in_threads, photos_in_flight
from ricecount.counting.counter import Counter
from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.counting.passes import Pass
from ricecount.counting.survey import Survey
from ricecount.detections import Array, Detections
from ricecount.evaluation.measures import BLOCK, block_counts, block_for
from ricecount.evaluation.run import count_labelled
from ricecount.labels.folder import LabelledPhoto
from ricecount.runtimes.suppress import suppress

FEWEST_PANICLES = 100
SCORES = np.arange(5, 86) / 100
CHOICES = {"nms_iou": (0.3, 0.35, 0.4, 0.45, 0.55, 0.6, 0.7), "iob": (0.4, 0.5, 0.7, 0.8), "bou": (0.4, 0.8)}
WORTHWHILE = 0.98  # a change must cut the error to this share; a smaller gain is chance


@dataclass(frozen=True)
class _Case:
    candidates: Pass
    truth: Detections

    def errors(self, thresholds: Thresholds) -> Array:
        """[scores, blocks]."""
        kept = replace(self.candidates, found=[suppress(boxes, thresholds.nms_iou) for boxes in self.candidates.found])
        found = kept.as_displayed(kept.merged(thresholds))
        # Never finer blocks: their least error lies at too high a threshold, and so at too low a count.
        size = *kept.size, BLOCK
        counts = [block_counts(found.above(score), *size) for score in SCORES]
        return np.array(counts) - block_counts(self.truth, *size)


def tune_thresholds(counter: Counter, photos: Sequence[LabelledPhoto]) -> Thresholds | None:
    """None where the photos hold too few panicles to choose by."""
    everything = Thresholds(score=SCORES[0], nms_iou=1)

    def prepare(labelled: LabelledPhoto) -> _Case:
        truth, scale = labelled.open()[1], count_labelled(counter, labelled, Options()).scale
        survey = Survey(counter, Job.of(labelled.image, Options()).picture())
        return _Case(survey.pass_over(scale, everything)[0], truth)

    cases = list(map_in_threads(prepare, photos, photos_in_flight()))
    if sum(len(case.truth) for case in cases) < FEWEST_PANICLES:
        return None
    least, best = _with_best_score(cases, counter.thresholds)
    if block_for([case.candidates.size for case in cases]) < BLOCK:
        return best  # so few photos can settle one threshold, but not four
    has_seams = any(len(case.candidates.windows) > 1 for case in cases)
    for name in CHOICES if has_seams else ["nms_iou"]:
        trials = [_with_best_score(cases, best.model_copy(update={name: value})) for value in CHOICES[name]]
        error, thresholds = min(trials, key=lambda trial: trial[0])
        if error < WORTHWHILE * least:
            least, best = error, thresholds
    return best


def _with_best_score(cases: Sequence[_Case], thresholds: Thresholds) -> tuple[float, Thresholds]:
    squared = np.square(np.hstack([case.errors(thresholds) for case in cases])).mean(axis=1)
    # The middle of a broad valley carries over to new photos better than a lucky notch.
    smoothed = np.convolve(np.pad(squared, 2, mode="edge"), np.ones(5) / 5, mode="valid")
    valley = np.flatnonzero(smoothed == smoothed.min())
    score = float(SCORES[valley[len(valley) // 2]])
    return float(np.sqrt(smoothed.min())), thresholds.model_copy(update={"score": score})
