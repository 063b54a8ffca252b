"""From a count to a density: the ground that a picture shows, and the part of it that is asked for.

An area is never guessed. A drone's recorded altitude is above take-off, not above the canopy.
"""

from dataclasses import dataclass, replace

import numpy as np

from ricecount.counting.merge import EDGE
from ricecount.counting.options import Options, Outline
from ricecount.counting.result import Count, rounded
from ricecount.errors import ImageError
from ricecount.images.camera import Camera

MOST_TILT = 10  # degrees; at this tilt a wide lens already sees a twelfth more ground


@dataclass(frozen=True)
class Ground:
    gsd_mm: float | None = None
    why_unknown: str | None = None  # where the caller had reason to expect it


def ground_of(camera: Camera, options: Options) -> Ground:
    if not (options.gsd_mm or options.height_m):
        return Ground()
    if camera.tilt is not None and camera.tilt > MOST_TILT:
        return Ground(why_unknown=f"no area: the camera was {camera.tilt:.0f}° from straight down")
    if not options.height_m:
        return Ground(options.gsd_mm)
    if not camera.focal_pixels:
        return Ground(why_unknown="no area: its EXIF names no lens, or it was cropped or zoomed; give --gsd-mm")
    return Ground(1000 * options.height_m / camera.focal_pixels)


def outline_in(width: int, height: int, options: Options) -> Outline | None:
    if options.region is None:
        return None
    if options.region == "centre":
        left, top, right, bottom = width / 4, height / 4, width * 3 / 4, height * 3 / 4
        return (left, top), (right, top), (right, bottom), (left, bottom)
    import shapely  # late, as most counts have no region

    shape = shapely.Polygon(options.region)
    if not shapely.box(-1, -1, width + 1, height + 1).covers(shape.envelope):
        raise ImageError(f"the region reaches outside the picture, which is {width}×{height} pixels")
    if not shape.is_valid or shape.area < 1:
        raise ImageError("the region's outline crosses itself or holds nothing: list its corners in order, in pixels")
    return options.region


def with_density(result: Count, ground: Ground, area_m2: float | None) -> Count:
    """Keeps the panicles that are centred in the result's region. One that the picture's edge cuts counts half."""
    found, pixels = result.detections, float(result.width * result.height)
    if result.region or result.gaps:
        import shapely

        shape = shapely.Polygon(result.region) if result.region else shapely.box(0, 0, result.width, result.height)
        found = found[shapely.contains_xy(shape, found.centres)]
        pixels = shape.area - shapely.area(shapely.intersection(shapely.from_wkb(result.gaps or []), shape)).sum()
    area = area_m2 or (pixels * (ground.gsd_mm / 1000) ** 2 if ground.gsd_mm else None)
    if not area:
        note = "; ".join(filter(None, [result.note, ground.why_unknown]))
        return replace(result, detections=found, note=note or None)
    margins = np.minimum(found.boxes[:, :2], (result.width, result.height) - found.boxes[:, 2:])
    cut = int((margins.min(axis=1) * result.scale < EDGE / 2).sum())
    return replace(result, detections=found, area_m2=rounded(area), per_m2=rounded((len(found) - cut / 2) / area))
