"""Runs the counter over labelled photos."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ricecount.bundle import Bundle
from ricecount.cores import map_in_threads, photos_in_flight
from ricecount.counting.counter import Counter
from ricecount.counting.density import in_region
from ricecount.counting.detector import LOWEST_SCORE
from ricecount.counting.jobs import Job, Source
from ricecount.counting.options import Options
from ricecount.counting.result import Count, Tally
from ricecount.counting.scale import LARGEST_STEP
from ricecount.detections import Detections
from ricecount.errors import ImageError, TooCoarseError
from ricecount.evaluation.measures import Measures, Outcome, measure
from ricecount.images.origin import origin_of
from ricecount.labels.folder import LabelledPhoto
from ricecount.labels.source import SourcePhoto


def count_anyway(counter: Counter, source: Source, options: Options) -> Count:
    """A labelled photo is scored even where counting would refuse it, so that no model gains by refusing."""
    try:
        return counter.run(Job.of(source, options))
    except TooCoarseError:
        return counter.run(Job.of(source, options.model_copy(update={"scale": LARGEST_STEP})))


def count_labelled(counter: Counter, photo: LabelledPhoto | SourcePhoto, options: Options) -> Count:
    try:
        return count_anyway(counter, photo.image, options)
    except ImageError as error:
        raise ImageError(f"{photo.image}: {error}") from None


def try_on(
    counter: Counter, photos: Sequence[LabelledPhoto | SourcePhoto], scale: float | str = "auto", **more: Any
) -> list[Outcome]:
    """`more` are `Options`."""
    options = Options.of(scale=scale, **more)

    def outcome(labelled: LabelledPhoto | SourcePhoto) -> Outcome:
        photo, truth = labelled.open()
        square = origin_of(photo).within if photo.is_jpeg else None  # only that is marked
        own = Options.of(**dict(options) | {"region": square}) if square else options
        counted = count_labelled(counter, labelled, own)
        # Two passes: low-scoring boxes move the others a little, and the count must be the deployed one.
        everything = own.model_copy(update={"scale": counted.scale, "min_score": LOWEST_SCORE})
        ranked = count_labelled(counter, labelled, everything).detections
        truth, are_points = in_region(truth, counted.region), isinstance(labelled, SourcePhoto) and labelled.has_points
        if are_points:  # of one size, so that no model is scored against its own boxes
            half = counter.geometry.typical_length / counted.scale / 2
            truth = Detections.certain(np.hstack([truth.centres - half, truth.centres + half]))
        return Outcome(
            labelled.name,
            counted.width,
            counted.height,
            truth,
            counted.detections,
            ranked,
            Tally.of(counted),
            are_points,
        )

    return list(map_in_threads(outcome, photos, photos_in_flight()))


def measure_bundle(bundle: Bundle, photos: Sequence[LabelledPhoto], scale: float | str = "auto") -> Measures:
    return measure(try_on(Counter.open(bundle, "cpu"), photos, scale))
