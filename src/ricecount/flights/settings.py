"""What a caller may say about a flight whose own photos are counted."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from ricecount.errors import SettingError
from ricecount.settings import Settings

MOST_VIEWS = 20


class FlightSettings(Settings):
    cameras: Path | None = None
    surface: float | Path | None = None  # the canopy's elevation in metres, or a surface model
    surface_offset_m: float = Field(0, ge=-10_000, le=10_000)
    views: int = Field(3, ge=1, le=MOST_VIEWS)
    check_surface: bool = True

    @field_validator("surface", mode="before")
    @classmethod
    def _read_surface(cls, surface: Any) -> Any:
        if surface is None or (isinstance(surface, str | Path) and Path(surface).is_file()):
            return surface and Path(surface)
        with suppress(ValueError):
            if math.isfinite(metres := float(str(surface).replace("−", "-"))):
                return metres
        raise SettingError(f"--surface must be a surface model's file, or metres such as 12.5, not {str(surface)!r}")
