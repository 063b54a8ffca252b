"""From a picture to its count. Evaluation, the CLI, Python, REST and orthomosaics all come through here."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ricecount.bundle import Bundle
from ricecount.cores import Spread, map_in_threads
from ricecount.counting.engine import Engine
from ricecount.counting.flags import flags_of
from ricecount.counting.ground import Ground, ground_of, outline_in, with_density
from ricecount.counting.jobs import Job, Source, for_each
from ricecount.counting.options import Options
from ricecount.counting.result import Count, Failure
from ricecount.counting.survey import PhotoSurvey, Watch, unwatched
from ricecount.errors import ImageError
from ricecount.images.camera import Camera, read_camera
from ricecount.images.photo import MAX_PIXELS, Photo, check_size
from ricecount.runtimes.choose import open_runtime

if TYPE_CHECKING:
    from ricecount.images.mosaic import Mosaic


@dataclass(frozen=True)
class Counter(Engine):
    """Several threads may share one."""

    @classmethod
    def open(cls, bundle: Bundle, device: str = "auto") -> Counter:
        return cls(open_runtime(bundle, device), bundle.card.geometry, bundle.card.thresholds, bundle.label)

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

    def run(self, job: Job, spread: Spread = map_in_threads) -> Count:
        picture = job.picture()
        if isinstance(picture, Photo):
            return replace(self.count_photo(picture, job.options), file=job.name)
        return replace(self._count_mosaic(picture, job.options, spread), file=job.name)

    def count_photo(
        self, photo: Photo, options: Options, watch: Watch = unwatched, most_pixels: int = MAX_PIXELS
    ) -> Count:
        camera = read_camera(photo.source) if isinstance(photo.source, bytes) else Camera()
        ground, region = ground_of(camera, options), outline_in(photo.width, photo.height, options)
        survey = PhotoSurvey(self, photo, watch, most_pixels)
        check_size(photo.width, photo.height, most_pixels)
        scale, note = survey.find_scale(ground.gsd_mm) if options.scale == "auto" else (options.scale, None)
        check_size(*photo.size_at(scale), most_pixels)
        thresholds = self.thresholds_from(options.min_score)
        found = survey.detect(scale, thresholds)
        flags = flags_of(survey.appearance(scale, thresholds), found, self.thresholds)
        result = Count(None, photo.width, photo.height, found, scale, self.model, region=region, note=note, flags=flags)
        if place := camera.position:
            result = replace(result, latitude=round(place.latitude, 8), longitude=round(place.longitude, 8))
        return with_density(result, ground, options.area_m2)

    def _count_mosaic(self, mosaic: Mosaic, options: Options, spread: Spread) -> Count:
        from ricecount.counting import strips

        region = outline_in(mosaic.width, mosaic.height, options)
        gsd_mm = 1000 * math.sqrt(mosaic.georeference.pixel_m2) if mosaic.georeference else options.gsd_mm
        ground = Ground(gsd_mm, "no area: it has no CRS; give --gsd-mm")
        scale, note = strips.find_scale(self, mosaic, gsd_mm) if options.scale == "auto" else (options.scale, None)
        found, gaps = strips.detect(self, mosaic, scale, self.thresholds_from(options.min_score), spread)
        result = Count(None, mosaic.width, mosaic.height, found, scale, self.model, region=region, note=note, gaps=gaps)
        flags = flags_of(strips.appearance(mosaic, scale), found, self.thresholds)
        return with_density(replace(result, flags=flags), ground, options.area_m2)
