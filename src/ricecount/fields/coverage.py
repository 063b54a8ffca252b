"""How much of a shape a mosaic shows, and which panicles stand in it. Shapes are in the mosaic's pixels."""

import numpy as np
import shapely

from ricecount.counting.result import Count
from ricecount.detections import Array


def seen_areas(shapes: Array, result: Count) -> Array:
    """In square pixels."""
    picture = shapely.Polygon(result.region) if result.region else shapely.box(0, 0, result.width, result.height)
    inside, gaps = shapely.intersection(shapes, picture), shapely.from_wkb(np.array(result.gaps or [], object))
    shape, gap = shapely.STRtree(gaps).query(inside, "intersects")
    hidden = np.bincount(shape, shapely.area(shapely.intersection(inside[shape], gaps[gap])), len(shapes))
    return np.asarray(shapely.area(inside) - hidden).clip(0)


def members(shapes: Array, result: Count) -> tuple[Array, Array]:
    """The indices of each shape and of each panicle that is centred in it."""
    # The nudge gives a centre on the line between two plots to one of them.
    centres = shapely.points(result.detections.centres.astype(float) + np.array([1e-4, 1.7e-4]))
    shape, panicle = shapely.STRtree(centres).query(shapes, "contains")
    return shape, panicle
