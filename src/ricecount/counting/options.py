"""What a caller may say about a count. Every interface checks its input with this."""

import re
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from ricecount.errors import SettingError
from ricecount.settings import Settings

SMALLEST_SCALE, LARGEST_SCALE = 0.01, 8.0
MOST_CORNERS = 200

Corners = tuple[tuple[float, float], ...]


class Options(Settings):
    scale: Literal["auto"] | float = "auto"
    min_score: float | None = None
    gsd_mm: float | None = Field(None, ge=0.001, le=10_000)
    height_m: float | None = Field(None, ge=0.01, le=10_000)
    region: Literal["centre"] | Corners | None = None
    area_m2: float | None = Field(None, ge=1e-6, le=1e9)
    bands: tuple[int, int, int] | None = None

    @field_validator("scale", mode="before")
    @classmethod
    def _check_scale(cls, scale: Any) -> Any:
        if scale == "auto":
            return scale
        factor = _numbers(scale)
        if len(factor) != 1 or not SMALLEST_SCALE <= factor[0] <= LARGEST_SCALE:
            raise SettingError(f"the scale must be auto or from {SMALLEST_SCALE} to {LARGEST_SCALE:g}, not {scale!r}")
        return factor[0]

    @field_validator("min_score")
    @classmethod
    def _check_score(cls, score: float | None) -> float | None:
        if score is not None and not 0 <= score < 1:
            raise SettingError(f"the minimum score must be at least 0 and below 1, not {score!r}")
        return score

    @field_validator("region", mode="before")
    @classmethod
    def _read_region(cls, region: Any) -> Any:
        if region is None or str(region).strip().lower() in ("centre", "center"):
            return region and "centre"
        numbers = _numbers(region)
        if len(numbers) == 4:
            left, top, right, bottom = numbers
            numbers = [left, top, right, top, right, bottom, left, bottom]
        if len(numbers) % 2 or not 3 <= len(numbers) / 2 <= MOST_CORNERS:
            raise SettingError(f"the region must be centre, x1,y1,x2,y2, or 3 to {MOST_CORNERS} corners as x,y x,y x,y")
        return tuple(zip(numbers[::2], numbers[1::2], strict=True))

    @field_validator("bands", mode="before")
    @classmethod
    def _read_bands(cls, bands: Any) -> Any:
        numbers = None if bands is None else _numbers(bands)
        if numbers is not None and (len(numbers) != 3 or min(numbers) < 1):
            raise SettingError(f"the bands must be three numbers from 1, for red, green and blue, not {bands!r}")
        return numbers

    @model_validator(mode="after")
    def _one_resolution(self) -> Options:
        if self.gsd_mm and self.height_m:
            raise SettingError("give the ground resolution or the height, not both")
        return self


def _numbers(given: Any) -> list[float]:
    """From text, or from nested lists or arrays. None at all if anything else is there."""
    text = str(given.tolist() if hasattr(given, "tolist") else given)
    try:
        return [float(word) for word in re.split(r"[\s,;()\[\]]+", text) if word]
    except ValueError:
        return []
