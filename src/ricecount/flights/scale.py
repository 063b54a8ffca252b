"""One scale for a flight, as for a mosaic, so that its plots compare. Only a photo's height moves it."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ricecount.cores import map_in_threads
from ricecount.counting.detector import Detector
from ricecount.counting.jobs import Job
from ricecount.counting.options import LARGEST_SCALE, SMALLEST_SCALE
from ricecount.counting.parts import scale_of_parts
from ricecount.errors import ImageError, TooCoarseError
from ricecount.images.photo import Photo
from ricecount.images.pyramid import Pyramid

PHOTOS_LOOKED_AT = 5
STEPS = 3  # to a doubling of the height: within one, photos share a scale


@dataclass(frozen=True)
class FlightScale:
    scale: float
    gsd_mm: float | None  # of the photos that have just this scale; None if all have
    notes: list[str]

    def at(self, gsd_mm: float) -> float:
        scale = self.scale * _coarseness(gsd_mm, self.gsd_mm or gsd_mm)
        return min(max(round(scale, 5), SMALLEST_SCALE), LARGEST_SCALE)


def flight_scale(detector: Detector, jobs: Sequence[Job]) -> FlightScale:
    """The median over a few photos from all along the flight. Each job has its parts and its ground resolution."""
    if (given := jobs[0].options.scale) != "auto":
        return FlightScale(given, None, [])
    usual = statistics.median(job.options.gsd_mm or 0 for job in jobs)

    def look(share: Sequence[Job]) -> tuple[float, str | None] | TooCoarseError | None:
        """At the first that can be read from its middle on, as a flight's ends may show little of the trial."""
        for job in [*share[len(share) // 2 :], *share[: len(share) // 2]]:
            coarseness = _coarseness(job.options.gsd_mm or usual, usual)
            job = replace(job, options=job.options.model_copy(update={"gsd_mm": usual * coarseness}))
            try:
                photo = job.picture()
                assert isinstance(photo, Photo)
                scale, note = scale_of_parts(detector, job, Pyramid(photo))
            except TooCoarseError as error:
                return error
            except ImageError:  # counting will report it
                continue
            return scale / coarseness, note
        return None

    starts = [len(jobs) * number // PHOTOS_LOOKED_AT for number in range(PHOTOS_LOOKED_AT + 1)]
    looks = list(map_in_threads(look, (jobs[start:stop] for start, stop in pairwise(starts))))
    found, coarse = [each for each in looks if isinstance(each, tuple)], [e for e in looks if isinstance(e, ImageError)]
    if len(coarse) > len(found):
        raise TooCoarseError(f"the flight is {coarse[0]}")
    # A photo without panicles says nothing of their size.
    telling = [each for each in found if not each[1]] or found or [(detector.geometry.scale, None)]
    scale, note = sorted(telling, key=lambda each: each[0])[len(telling) // 2]
    return FlightScale(scale, usual, [note] if note else [])


def _coarseness(gsd_mm: float, usual: float) -> float:
    return float(2 ** (round(STEPS * math.log2(gsd_mm / usual)) / STEPS))
