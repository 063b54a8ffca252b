"""From a picture to its count. Evaluation, the CLI, Python, REST and orthomosaics all come through here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ricecount.bundle import Bundle
from ricecount.cores import Spread, map_in_threads
from ricecount.counting.density import with_density
from ricecount.counting.detector import Detector
from ricecount.counting.flags import flags_of
from ricecount.counting.ground import camera_of, ground_of, region_in
from ricecount.counting.jobs import Job, Source, for_each
from ricecount.counting.options import Options
from ricecount.counting.result import Count, Failure
from ricecount.counting.survey import Survey, Watch, unwatched
from ricecount.errors import ImageError
from ricecount.images.appearance import Appearance
from ricecount.images.camera import Camera
from ricecount.images.photo import Photo
from ricecount.runtimes.choose import open_runtime


@dataclass(frozen=True)
class Counter(Detector):
    """Several threads may share one."""

    # The ground that its training tiles showed, where that is known: the id of a picture, and a box in it.
    trained_on: Sequence[Any] = field(default=(), compare=False, repr=False)

    @classmethod
    def open(cls, bundle: Bundle, device: str = "auto") -> Counter:
        card, runtime = bundle.card, open_runtime(bundle, device)
        return cls(runtime, card.geometry, card.thresholds, bundle.label, trained_on=card.training.get("ground", ()))

    def count(self, source: Source, scale: float | str = "auto", min_score: float | None = None, **more: Any) -> Count:
        """Counts a path, a file's bytes or an RGB array. `more` are `Options`. Raises `ImageError` for a bad one."""
        return self.run(Job.of(source, Options.of(scale=scale, min_score=min_score, **more)))

    def count_many(
        self, sources: Iterable[Source], scale: float | str = "auto", min_score: float | None = None, **more: Any
    ) -> Iterator[Count | Failure]:
        """Results in order. One photo is decoded while another is in the network, and a bad one stops nothing."""
        options = Options.of(scale=scale, min_score=min_score, **more)
        return for_each(self.attempt, (Job.of(source, options) for source in sources))

    def attempt(self, job: Job, spread: Spread = map_in_threads) -> Count | Failure:
        try:
            return self.run(job, spread)
        except ImageError as error:
            return Failure(job.name, str(error))

    def run(
        self, job: Job, spread: Spread = map_in_threads, watch: Watch = unwatched, most_pixels: int | None = None
    ) -> Count:
        """Every count is made here."""
        picture, options = job.picture(), job.options
        survey, camera = Survey(self, picture, spread, watch, most_pixels), camera_of(picture)
        if job.parts and isinstance(picture, Photo):
            from ricecount.counting.parts import count_parts  # late, as most counts are of whole pictures

            return _placed(count_parts(self, job, picture), camera)
        ground, region = ground_of(picture, camera, options), region_in(picture.width, picture.height, options)
        scale, note = survey.find_scale(ground.gsd_mm) if options.scale == "auto" else (options.scale, None)
        found = survey.detect(scale, self.thresholds_from(options.min_score))
        result = Count(
            job.name,
            picture.width,
            picture.height,
            found.detections,
            scale,
            self.model,
            region=region,
            note=note,
            flags=flags_of(Appearance.of(found.pixels), found.detections, self.thresholds),
            gaps=found.gaps or None,
        )
        return with_density(_placed(result, camera), ground, options.area_m2)


def _placed(result: Count, camera: Camera) -> Count:
    place = camera.position
    return replace(result, latitude=round(place.latitude, 8), longitude=round(place.longitude, 8)) if place else result
