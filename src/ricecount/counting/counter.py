"""From a photo to its count. Evaluation, the CLI, Python and REST all come through here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ricecount.bundle import Bundle, Geometry, Thresholds
from ricecount.cores import map_in_threads, usable_cores
from ricecount.counting.merge import merge
from ricecount.detections import Array, Detections
from ricecount.errors import ImageError, SettingError
from ricecount.images.photo import Photo
from ricecount.images.windows import Window, cover
from ricecount.runtimes.choose import open_runtime
from ricecount.runtimes.contract import Runtime

Source = str | Path | bytes | Array | Photo
Watch = Callable[[str, Any], None]  # told of each finished stage, with what it made

WINDOW = 1472  # the longest side of a window; it is the same on every machine, so that counts are too
SMALLEST_SCALE, LARGEST_SCALE = 0.01, 8.0
LOWEST_SCORE = 0.001  # below this nearly every cell is a box
MOST_PHOTOS_IN_FLIGHT = 6  # each holds its decoded pixels


@dataclass(frozen=True)
class Count:
    file: str | None
    width: int
    height: int
    detections: Detections
    scale: float
    model: str

    @property
    def count(self) -> int:
        return len(self.detections)

    @property
    def boxes(self) -> Array:
        return self.detections.boxes

    @property
    def scores(self) -> Array:
        return self.detections.scores

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints and `POST /count` returns."""
        return {
            "file": self.file,
            "width": self.width,
            "height": self.height,
            "count": self.count,
            "boxes": self.boxes.astype(float).round(1).tolist(),
            "scores": self.scores.astype(float).round(4).tolist(),
            "scale": self.scale,
            "area_m2": None,
            "per_m2": None,
            "model": self.model,
        }


@dataclass(frozen=True)
class Failure:
    file: str | None
    error: str

    def to_dict(self) -> dict[str, Any]:
        return {"file": self.file, "error": self.error}


def _unwatched(stage: str, product: Any) -> None:
    pass


@dataclass(frozen=True)
class Counter:
    """Several threads may share one."""

    runtime: Runtime
    geometry: Geometry
    thresholds: Thresholds
    model: str
    window: int = WINDOW

    @classmethod
    def open(cls, bundle: Bundle, device: str = "auto") -> Counter:
        return cls(open_runtime(bundle, device), bundle.card.geometry, bundle.card.thresholds, bundle.label)

    def count(
        self, source: Source, scale: float | str = "auto", min_score: float | None = None, watch: Watch = _unwatched
    ) -> Count:
        """Counts a path, a file's bytes or an RGB array, resized by `scale`. Raises `ImageError` for a bad one."""
        factor, thresholds = self.settle(scale, min_score)
        photo = source if isinstance(source, Photo) else Photo.open(source)
        windows = self.windows(photo, factor)
        watch("decode", pixels := self.runtime.load(photo, factor))
        watch("infer", found := self.runtime.detect(pixels, windows, thresholds))
        watch("merge", merged := merge(windows, found, thresholds))
        return Count(_name(source), photo.width, photo.height, as_displayed(merged, photo, factor), factor, self.model)

    def try_count(self, source: Source, scale: float | str = "auto", min_score: float | None = None) -> Count | Failure:
        try:
            return self.count(source, scale, min_score)
        except ImageError as error:
            return Failure(_name(source), str(error))

    def count_many(
        self, sources: Iterable[Source], scale: float | str = "auto", min_score: float | None = None
    ) -> Iterator[Count | Failure]:
        """Results in order. One photo is decoded while another is in the network, and a bad one stops nothing."""
        return map_in_threads(lambda source: self.try_count(source, scale, min_score), sources, photos_in_flight())

    def settle(self, scale: float | str, min_score: float | None) -> tuple[float, Thresholds]:
        """Checks a caller's options, and fills in the model's own."""
        try:
            factor = self.geometry.scale if scale == "auto" else float(scale)
        except ValueError:
            factor = 0
        if not SMALLEST_SCALE <= factor <= LARGEST_SCALE:
            raise SettingError(f"the scale must be auto or from {SMALLEST_SCALE} to {LARGEST_SCALE:g}, not {scale!r}")
        if min_score is None:
            return factor, self.thresholds
        if not 0 <= min_score < 1:
            raise SettingError(f"the minimum score must be at least 0 and below 1, not {min_score!r}")
        return factor, self.thresholds.model_copy(update={"score": max(min_score, LOWEST_SCORE)})

    def windows(self, photo: Photo, scale: float) -> list[Window]:
        return cover(*photo.size_at(scale), self.window, self.geometry.long_length)


def as_displayed(found: Detections, photo: Photo, scale: float) -> Detections:
    width, height = photo.size_at(scale)
    return found.scaled(photo.width / width, photo.height / height).clipped(photo.width, photo.height)


def photos_in_flight() -> int:
    return min(usable_cores() + 1, MOST_PHOTOS_IN_FLIGHT)


def _name(source: Source) -> str | None:
    return str(source) if isinstance(source, str | Path) else None
