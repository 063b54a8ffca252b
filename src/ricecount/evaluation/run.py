"""Runs the counter over labelled photos."""

from collections.abc import Sequence

from ricecount.cores import map_in_threads
from ricecount.counting.counter import LOWEST_SCORE, Counter, photos_in_flight
from ricecount.errors import ImageError
from ricecount.evaluation.measures import Outcome
from ricecount.labels.folder import LabelledPhoto
from ricecount.labels.source import SourcePhoto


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
            counted, ranked = (counter.count(photo, scale, score).detections for score in (min_score, LOWEST_SCORE))
        except ImageError as error:
            raise ImageError(f"{labelled.image}: {error}") from None
        return Outcome(labelled.name, photo.width, photo.height, truth, counted, ranked)

    return list(map_in_threads(outcome, photos, photos_in_flight()))
