"""Runs the counter over labelled photos."""

from collections.abc import Sequence

from ricecount.bundle import Bundle
from ricecount.cores import map_in_threads, photos_in_flight
from ricecount.counting.counter import Counter
from ricecount.counting.engine import LOWEST_SCORE
from ricecount.counting.options import Options
from ricecount.counting.scale import LARGEST_STEP
from ricecount.counting.survey import PhotoSurvey
from ricecount.errors import ImageError, TooCoarseError
from ricecount.evaluation.measures import Measures, Outcome, measure
from ricecount.labels.folder import LabelledPhoto
from ricecount.labels.source import SourcePhoto


def automatic_scale(survey: PhotoSurvey) -> float:
    """A labelled photo is scored even where counting would refuse it, so that no model gains by refusing."""
    try:
        return survey.find_scale()[0]
    except TooCoarseError:
        return LARGEST_STEP


def try_on(
    counter: Counter,
    photos: Sequence[LabelledPhoto | SourcePhoto],
    scale: float | str = "auto",
    min_score: float | None = None,
) -> list[Outcome]:
    options = Options.of(scale=scale, min_score=min_score)
    # Two passes: low-scoring boxes move the others a little, and the count must be the deployed one.
    passes = [counter.thresholds_from(score) for score in (options.min_score, LOWEST_SCORE)]

    def outcome(labelled: LabelledPhoto | SourcePhoto) -> Outcome:
        photo, truth = labelled.open()
        survey = PhotoSurvey(counter, photo)
        try:
            factor = automatic_scale(survey) if options.scale == "auto" else options.scale
            counted, ranked = (survey.detect(factor, thresholds) for thresholds in passes)
        except ImageError as error:
            raise ImageError(f"{labelled.image}: {error}") from None
        return Outcome(labelled.name, photo.width, photo.height, truth, counted, ranked)

    return list(map_in_threads(outcome, photos, photos_in_flight()))


def measure_bundle(bundle: Bundle, photos: Sequence[LabelledPhoto], scale: float | str = "auto") -> Measures:
    return measure(try_on(Counter.open(bundle, "cpu"), photos, scale))
