"""Frames a second, from pixels to boxes."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ricecount.bundle import Bundle
from ricecount.cores import map_in_threads, usable_cores
from ricecount.counting.counter import Counter
from ricecount.runtimes.choose import every_runtime

SIDES = (640, 256)
SECONDS = 1.0


def frames_per_second(counter: Counter, side: int, threads: int) -> float:
    """Each thread counts a picture of its own, again and again. The picture is noise, so it gives few boxes."""
    picture = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)

    def rate(seconds: float) -> float:
        start, frames = time.perf_counter(), 0
        while not frames or time.perf_counter() - start < seconds:
            counter.count(picture, 1)
            frames += 1
        return frames / (time.perf_counter() - start)

    list(map_in_threads(rate, [0] * usable_cores()))  # compiles, and gives every core its buffers
    return round(sum(map_in_threads(rate, [SECONDS] * threads, threads)), 2)


def time_runtimes(bundle: Bundle) -> Iterator[dict[str, Any]]:
    counter = Counter.open(bundle, "cpu")
    for name, precision, runtime in every_runtime(bundle):
        row: dict[str, Any] = {"runtime": f"{name}, {precision}"}
        row["megabytes"] = round(bundle.graph(precision).stat().st_size / 1e6, 2)
        for side, (label, threads) in product(SIDES, {"one_thread": 1, "all_threads": usable_cores()}.items()):
            row[f"fps_{side}_{label}"] = frames_per_second(replace(counter, runtime=runtime), side, threads)
        yield row
