"""The work on an orthomosaic: the windows of a photo of that size, read a strip at a time."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

import numpy as np
import shapely
from affine import Affine
from rasterio import features

from ricecount.bundle import Thresholds
from ricecount.cores import Spread, map_in_threads, photos_in_flight
from ricecount.counting.engine import Engine
from ricecount.counting.merge import merge
from ricecount.counting.scale import SMALLEST_SIDE, Look, choose_scale, expected_scale, patchwork, steps_between
from ricecount.counting.survey import as_displayed
from ricecount.detections import Array, Detections
from ricecount.images.appearance import Appearance
from ricecount.images.mosaic import Mosaic
from ricecount.images.windows import Window

PATCHES_ACROSS = 4
WINDOWS_A_STRIP = 6
PIXELS_IN_FLIGHT = 160_000_000
COARSEST_STEP = 1 / 16  # a look at a coarser one would read most of the file
SPECK = 32  # pixels: smaller gaps are deep shadows that happen to equal the nodata value


def find_scale(engine: Engine, mosaic: Mosaic, gsd_mm: float | None) -> tuple[float, str | None]:
    def look_at(scale: float) -> Look:
        return engine.look_at_patches(partial(mosaic.patch, scale=scale), *mosaic.size_at(scale), PATCHES_ACROSS)

    smallest = max(SMALLEST_SIDE / min(mosaic.width, mosaic.height), COARSEST_STEP)
    steps, expected = steps_between(engine.geometry, smallest, np.inf), expected_scale(engine.geometry, gsd_mm)
    return choose_scale(engine.geometry, look_at, steps, expected, first=expected)


def appearance(mosaic: Mosaic, scale: float) -> Appearance:
    return Appearance.of(patchwork(partial(mosaic.patch, scale=scale), *mosaic.size_at(scale), PATCHES_ACROSS)[0])


def detect(
    engine: Engine, mosaic: Mosaic, scale: float, thresholds: Thresholds, spread: Spread
) -> tuple[Detections, list[str]]:
    """The panicles and the gaps, in the mosaic's own pixels."""
    windows = engine.windows(*mosaic.size_at(scale))
    # A file that is stored in whole rows is read in whole rows, or each would be decoded many times.
    length = max(WINDOWS_A_STRIP, 2 * round(mosaic.block_width * scale / windows[0].width))
    rows = [list(row) for _, row in groupby(windows, lambda window: window.y)]
    strips = [row[start : start + length] for row in rows for start in range(0, len(row), length)]
    pixels = len(strips[0]) * windows[0].width * windows[0].height * (1 if mosaic.white == 255 else 2)
    at_once = min(max(PIXELS_IN_FLIGHT // pixels, 1), photos_in_flight())
    done = spread(partial(_count_strip, engine, mosaic, scale, thresholds), strips, at_once)
    found, gaps = zip(*(result for strip in done for result in strip), strict=True)
    return as_displayed(merge(windows, found, thresholds), mosaic, scale), [gap for some in gaps for gap in some]


def _count_strip(
    engine: Engine, mosaic: Mosaic, scale: float, thresholds: Thresholds, strip: Sequence[Window]
) -> list[tuple[Detections, list[str]]]:
    first, last = strip[0], strip[-1]
    piece = mosaic.read(Window(first.x, first.y, last.x + last.width - first.x, first.height), scale)
    width, height = mosaic.size_at(scale)
    to_mosaic = Affine.scale(mosaic.width / width, mosaic.height / height)

    def count_window(window: Window) -> tuple[Detections, list[str]]:
        pixels, missing = piece.pixels(Window(window.x - first.x, 0, window.width, window.height))
        if missing.all():
            return Detections.certain([]), _outline_gaps(missing, window, to_mosaic)
        found = engine.detect_in(pixels, window.width, window.height, thresholds)
        if not missing.any():
            return found, []
        # A box that is mostly on a gap belongs to nothing in the picture.
        spans = found.boxes.clip(0).astype(int).tolist()
        seen = [(part := missing[y1:y2, x1:x2]).sum() <= part.size / 2 for x1, y1, x2, y2 in spans]
        return found[np.array(seen, bool)], _outline_gaps(missing, window, to_mosaic)

    return list(map_in_threads(count_window, strip))


def _outline_gaps(missing: Array, window: Window, to_mosaic: Affine) -> list[str]:
    """Only within the window's core, so that no place is listed twice."""
    corner = np.array([window.x, window.y] * 2)
    left, top, right, bottom = (window.core - corner).clip(0, missing.shape[::-1] * 2).astype(int).tolist()
    core = missing[top:bottom, left:right].astype(np.uint8)
    transform = to_mosaic @ Affine.translation(window.x + left, window.y + top)
    if core.all():
        return [shapely.box(*(transform @ (0, 0)), *(transform @ core.shape[::-1])).wkb_hex]
    shapes = (shapely.geometry.shape(shape) for shape, _ in features.shapes(core, core, transform=transform))
    least = SPECK * abs(transform.determinant)
    return [shapely.make_valid(shape).wkb_hex for shape in shapes if shape.area >= least]
