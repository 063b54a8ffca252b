"""Units of work that mean the same on any machine, and the order in which they are done."""

from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from ricecount.cores import Spread, map_in_threads, photos_in_flight
from ricecount.counting.options import Options
from ricecount.detections import Array
from ricecount.images.find import TIFF_SUFFIXES, side_files
from ricecount.images.photo import Photo

if TYPE_CHECKING:
    from ricecount.images.mosaic import Mosaic

Source = str | Path | bytes | Array | Photo

TIFF_SIGNATURES = (b"II", b"MM")


@dataclass(frozen=True, eq=False)
class Job:
    name: str | None  # a file's path, as the caller wrote it
    source: Path | bytes | Array | Photo
    options: Options
    # To count only these parts of a photo: each outline in pixels, in hexadecimal WKB, with its square metres.
    parts: Mapping[str, float] = field(default_factory=dict, kw_only=True)

    @classmethod
    def of(cls, source: Source, options: Options) -> Job:
        if isinstance(source, str | Path):
            return cls(str(source), Path(source).absolute(), options)
        return cls(None, source, options)

    @cached_property
    def is_mosaic(self) -> bool:
        """Without the geo extra, every file is a photo."""
        if self.parts or not isinstance(self.source, Path | bytes):
            return False
        if isinstance(self.source, bytes):
            is_tiff, has_side_files = self.source.startswith(TIFF_SIGNATURES), False
        else:
            is_tiff, has_side_files = self.source.suffix.lower() in TIFF_SUFFIXES, bool(side_files(self.source))
        if not (is_tiff or has_side_files) or not find_spec("rasterio"):
            return False
        from ricecount.images.mosaic import is_mosaic

        return bool(is_tiff and self.options.bands) or is_mosaic(self.source)

    def open_mosaic(self) -> Mosaic:
        from ricecount.images.mosaic import Mosaic

        assert isinstance(self.source, Path | bytes)
        return Mosaic.open(self.source, self.options.bands)

    def picture(self) -> Photo | Mosaic:
        if self.is_mosaic:
            return self.open_mosaic()
        return self.source if isinstance(self.source, Photo) else Photo.open(self.source)


def for_each[AnyJob: Job, Result](
    count: Callable[[AnyJob, Spread], Result], jobs: Iterable[AnyJob], spread: Spread = map_in_threads
) -> Generator[Result]:
    """In order. What `spread` gets are whole photos, and the strips of one mosaic at a time."""
    for are_photos, some in groupby(jobs, lambda job: not job.is_mosaic):
        if are_photos:
            yield from spread(lambda job: count(job, map_in_threads), some, photos_in_flight())
        else:
            yield from (count(job, spread) for job in some)
