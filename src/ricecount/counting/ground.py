"""The ground that a picture shows, and the part of it that is asked for.

An area is never guessed. A drone's recorded altitude is above take-off, not above the canopy.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ricecount.counting.options import Corners, Options
from ricecount.errors import ImageError
from ricecount.images.camera import Camera, read_camera
from ricecount.images.lens import Lens
from ricecount.images.photo import Photo

if TYPE_CHECKING:
    from ricecount.images.mosaic import Mosaic

MOST_TILT = 10  # degrees; at this tilt a wide lens already sees a twelfth more ground


@dataclass(frozen=True)
class Ground:
    gsd_mm: float | None = None  # at the picture's centre
    why_unknown: str | None = None  # where the caller had reason to expect it
    lens: Lens | None = None


def camera_of(picture: Photo | Mosaic) -> Camera:
    camera = (
        read_camera(picture.source) if isinstance(picture, Photo) and isinstance(picture.source, bytes) else Camera()
    )
    if camera.is_band:
        raise ImageError("it is one band of a multispectral camera: count the colour photo")
    return camera


def ground_of(picture: Photo | Mosaic, camera: Camera, options: Options) -> Ground:
    if not isinstance(picture, Photo):
        gsd_mm = 1000 * math.sqrt(picture.georeference.pixel_m2) if picture.georeference else options.gsd_mm
        return Ground(gsd_mm, None if gsd_mm else "no area: it has no CRS; give --gsd-mm")
    if not (options.gsd_mm or options.height_m):
        return Ground()
    if camera.tilt is not None and camera.tilt > MOST_TILT:
        return Ground(why_unknown=f"no area: the camera was {camera.tilt:.0f}° from straight down")
    if not options.height_m:
        return Ground(options.gsd_mm, lens=camera.lens)
    if not camera.lens:
        cause = "its EXIF names no lens, or it was zoomed, or may have been cropped in an editor"
        return Ground(why_unknown=f"no area: {cause}; give --gsd-mm")
    return Ground(1000 * options.height_m / camera.lens.focal_pixels, lens=camera.lens)


def region_in(width: int, height: int, options: Options) -> Corners | None:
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
