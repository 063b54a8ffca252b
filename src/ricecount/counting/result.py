"""What counting one picture gives."""

from dataclasses import dataclass, field, fields
from typing import Any

from ricecount.counting.flags import Flag
from ricecount.counting.options import Corners
from ricecount.detections import Array, Detections

EXTRAS = ("at_edge", "region", "latitude", "longitude", "note", "flags")  # in the JSON only where there is one


@dataclass(frozen=True)
class Part:
    """What is centred in one outline of a photo."""

    outline: str  # in pixels, in hexadecimal WKB
    count: int
    at_edge: int
    area_m2: float  # without gaps
    length: float | None  # the median of the panicles that no edge cuts, in pixels
    flags: list[Flag] | None


@dataclass(frozen=True)
class Count:
    file: str | None
    width: int
    height: int
    detections: Detections
    scale: float
    model: str
    area_m2: float | None = None
    per_m2: float | None = None
    region: Corners | None = None  # only panicles centred in it are counted
    latitude: float | None = None
    longitude: float | None = None
    note: str | None = None
    flags: list[Flag] | None = None
    at_edge: int | None = None  # with `per_m2`: how many of the panicles count half in it
    # The places without a picture, as disjoint polygons in pixels, in hexadecimal WKB.
    gaps: list[str] | None = field(default=None, repr=False)
    # x, y and score of the panicles outside the region and within its bounds, where squares may be drawn.
    beside: list[list[float]] | None = field(default=None, repr=False)
    parts: list[Part] | None = field(default=None, repr=False)  # where nothing but these was counted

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
            "area_m2": self.area_m2,
            "per_m2": self.per_m2,
            "model": self.model,
        } | {name: getattr(self, name) for name in EXTRAS if getattr(self, name) is not None}


@dataclass(frozen=True)
class Tally:
    """A count without its boxes, so that a season's fit in memory."""

    file: str | None
    count: int
    width: int
    height: int
    scale: float
    area_m2: float | None
    per_m2: float | None
    latitude: float | None
    longitude: float | None
    note: str | None
    flags: list[Flag] | None
    at_edge: int | None

    @classmethod
    def of(cls, result: Count) -> Tally:
        return cls(*(getattr(result, column.name) for column in fields(cls)))


@dataclass(frozen=True)
class Failure:
    file: str | None
    error: str

    def to_dict(self) -> dict[str, Any]:
        return {"file": self.file, "error": self.error}


def rounded(value: float) -> float:
    """Areas and densities are known to far less than this."""
    return float(f"{value:.6g}")
