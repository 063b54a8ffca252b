"""Chooses the thresholds that give the least count error on validation photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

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
class Case:
    """A labelled photo, with every box that any thresholds could keep."""

    candidates: Pass
    truth: Detections

    @classmethod
    def of(cls, counter: Counter, labelled: LabelledPhoto) -> Case:
        truth, scale = labelled.open()[1], count_labelled(counter, labelled, Options()).scale
        survey = Survey(counter, Job.of(labelled.image, Options()).picture())
        return cls(survey.pass_over(scale, Thresholds(score=SCORES[0], nms_iou=1))[0], truth)

    def found(self, thresholds: Thresholds) -> Detections:
        """With any score."""
        kept = replace(self.candidates, found=[suppress(boxes, thresholds.nms_iou) for boxes in self.candidates.found])
        return kept.as_displayed(kept.merged(thresholds))

    def errors(self, thresholds: Thresholds) -> Array:
        """[scores, blocks]."""
        # Never finer blocks: their least error lies at too high a threshold, and so at too low a count.
        found, size = self.found(thresholds), (*self.candidates.size, BLOCK)
        counts = [block_counts(found.above(score), *size) for score in SCORES]
        return np.array(counts) - block_counts(self.truth, *size)


def tune_thresholds(counter: Counter, photos: Sequence[LabelledPhoto], only_score: bool = False) -> Thresholds | None:
    """None where the photos hold too few panicles to choose by."""
    cases = list(map_in_threads(partial(Case.of, counter), photos, photos_in_flight()))
    if sum(len(case.truth) for case in cases) < FEWEST_PANICLES:
        return None
    least, best = best_score(cases, counter.thresholds)
    if only_score or block_for([case.candidates.size for case in cases]) < BLOCK:
        return best  # so few photos can settle one threshold, but not four
    has_seams = any(len(case.candidates.windows) > 1 for case in cases)
    for name in CHOICES if has_seams else ["nms_iou"]:
        trials = [best_score(cases, best.model_copy(update={name: value})) for value in CHOICES[name]]
        error, thresholds = min(trials, key=lambda trial: trial[0])
        if error < WORTHWHILE * least:
            least, best = error, thresholds
    return best


def best_score(cases: Sequence[Case], thresholds: Thresholds) -> tuple[float, Thresholds]:
    """The least RMSE, and the thresholds with the score that gives it."""
    squared = np.square(np.hstack([case.errors(thresholds) for case in cases])).mean(axis=1)
    # The middle of a broad valley carries over to new photos better than a lucky notch.
    smoothed = np.convolve(np.pad(squared, 2, mode="edge"), np.ones(5) / 5, mode="valid")
    valley = np.flatnonzero(smoothed == smoothed.min())
    score = float(SCORES[valley[len(valley) // 2]])
    return float(np.sqrt(smoothed.min())), thresholds.model_copy(update={"score": score})
