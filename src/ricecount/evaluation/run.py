"""Runs the counter over labelled photos."""

from collections.abc import Sequence

from ricecount.cores import map_in_threads, photos_in_flight
from ricecount.counting.counter import Counter
from ricecount.counting.engine import LOWEST_SCORE
from ricecount.counting.scale import LARGEST_STEP
from ricecount.counting.survey import PhotoSurvey
from ricecount.errors import ImageError, TooCoarseError
from ricecount.evaluation.measures import Outcome
from ricecount.images.photo import Photo
from ricecount.labels.folder import LabelledPhoto
from ricecount.labels.source import SourcePhoto


def automatic_scale(counter: Counter, photo: Photo) -> float:
    """A labelled photo is scored even where counting would refuse it, so that no model gains by refusing."""
    try:
        return PhotoSurvey(counter, photo).find_scale()[0]
    except TooCoarseError:
        return LARGEST_STEP


def try_on(
    counter: Counter,
    photos: Sequence[LabelledPhoto | SourcePhoto],
    scale: float | str = "auto",
    min_score: float | None = None,
) -> list[Outcome]:
    def outcome(labelled: LabelledPhoto | SourcePhoto) -> Outcome:
        photo, truth = labelled.open()
        try:
            # Two passes: low-scoring boxes move the others a little, and the count must be the deployed one.
            factor = automatic_scale(counter, photo) if scale == "auto" else scale
            counted, ranked = (counter.count(photo, factor, score) for score in (min_score, LOWEST_SCORE))
        except ImageError as error:
            raise ImageError(f"{labelled.image}: {error}") from None
        return Outcome(labelled.name, photo.width, photo.height, truth, counted.detections, ranked.detections)

    return list(map_in_threads(outcome, photos, photos_in_flight()))
