"""Each plot on its best photo, with some of the ground around it, so that a shifted outline is seen at once."""

import math
from collections.abc import Callable
from functools import partial
from threading import Lock

import numpy as np
import shapely

from ricecount.cameras.projection import Pose
from ricecount.counting.density import members
from ricecount.counting.result import Count
from ricecount.detections import Array, Detections
from ricecount.flights.counts import FlightCounts
from ricecount.images.crop import Crop
from ricecount.images.photo import Photo
from ricecount.images.pyramid import Pyramid
from ricecount.results.figures import PlotView
from ricecount.results.plot_views import marked_jpeg

AROUND = 0.25  # of the side of a square as large as the plot


def flight_views(flight: FlightCounts, load: Callable[[int], Count]) -> dict[int, PlotView]:
    """By the number of each plot that was counted. `load` gives a photo's count."""
    largest = {plot: pieces[0] for plot, pieces in enumerate(flight.best) if pieces}
    locks, made = {photo: Lock() for photo, _ in largest.values()}, dict[tuple[int, int], bytes]()

    def view(plot: int, longest: int) -> bytes:
        """All plots of a photo are drawn at once, as decoding it is most of the work."""
        photo = largest[plot][0]
        with locks[photo]:
            if (plot, longest) not in made:
                whole, result = Pyramid(Photo.open(flight.paths[photo])), load(photo)
                for other, outline in flight.by_photo[photo].items():
                    if largest[other][0] == photo:
                        made[other, longest] = _picture(whole, result, outline, flight.poses[photo], longest)
        return made[plot, longest]

    return {plot: partial(view, plot) for plot in largest}


def _picture(whole: Pyramid, result: Count, outline: str, pose: Pose, longest: int) -> bytes:
    """Turned until north is near the top, as a drone turns at the end of each line."""
    shape = shapely.from_wkb(outline)
    crop = Crop.around(whole, shape.bounds, AROUND * shape.area**0.5)
    scale, corner = min(longest / max(crop.width, crop.height), 1), np.array([crop.window.x, crop.window.y])
    pixels = crop.decoded(scale).pixels(scale)
    right, down = pose.intrinsics.matrix[:, :2] @ pose.rotation[:2, 1]
    turns = round(math.atan2(right, -down) / (math.pi / 2)) % 4

    def placed(points: Array) -> Array:
        points, size = (points - corner) * scale, pixels.shape[1::-1]
        for _ in range(turns):
            points, size = np.column_stack([points[:, 1], size[0] - points[:, 0]]), size[::-1]
        return points

    found = result.detections[members(np.array([shape]), result.detections)[1]]
    corners = np.sort(placed(found.boxes.reshape(-1, 2)).reshape(-1, 2, 2), axis=1)
    return marked_jpeg(np.rot90(pixels, turns), shapely.transform(shape, placed), Detections.certain(corners))
