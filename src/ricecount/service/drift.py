"""The baseline: the range of each signal among the photos that an operator calls ordinary."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import ValidationError

from ricecount.cores import map_in_threads, photos_in_flight
from ricecount.counting.counter import Counter
from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.errors import ImageError, SettingError, explain
from ricecount.service.trace import Trace
from ricecount.settings import Settings

SIGNALS = ("brightness", "sharpness", "score", "box_length")
OF_THE_MODEL = ("score", "box_length")
FEWEST_PHOTOS = 10
MARGIN = 1.2  # a sample understates the ordinary range


class Baseline(Settings):
    format: Literal[1] = 1
    model: str
    photos: int
    ranges: dict[str, tuple[float, float]]

    def ranges_for(self, model: str) -> dict[str, tuple[float, float]]:
        """Another model's scores and boxes say nothing of this one's."""
        return {name: span for name, span in self.ranges.items() if model == self.model or name not in OF_THE_MODEL}


def take_baseline(counter: Counter, photos: Sequence[Path], scale: float | str) -> Baseline:
    def signals_of(photo: Path) -> dict[str, float]:
        try:
            counter.run(Job.of(photo, Options.of(scale=scale)), watch=(trace := Trace()))
        except ImageError as error:
            raise ImageError(f"{photo}: {error}") from None
        return trace.signals

    if len(photos) < FEWEST_PHOTOS:
        raise SettingError(f"a baseline needs at least {FEWEST_PHOTOS} ordinary photos, not {len(photos)}")
    seen, ranges = list(map_in_threads(signals_of, photos, photos_in_flight())), {}
    for name in SIGNALS:
        if values := [signals[name] for signals in seen if name in signals]:
            low, high = np.percentile(values, [2, 98]).tolist()
            ranges[name] = (round(low / MARGIN, 4), round(high * MARGIN, 4))
    return Baseline(model=counter.model, photos=len(photos), ranges=ranges)


def read_baseline(path: Path) -> Baseline:
    try:
        return Baseline.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise SettingError(f"{path} is not a baseline: {explain(error)}") from None
