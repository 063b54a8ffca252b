"""Panicles a square metre. Photos, regions, plots and maps all have theirs from here."""

from dataclasses import replace
from typing import Any

import numpy as np

from ricecount.counting.ground import Ground
from ricecount.counting.merge import EDGE
from ricecount.counting.options import Corners
from ricecount.counting.result import Count, rounded
from ricecount.detections import Array, Detections

LENS_STEPS = 100  # along a picture's width: a distorted edge is a curve


def density(count: Any, at_edge: Any, area_m2: Any) -> Any:
    """Of numbers or arrays. A panicle at the edge counts half, as the ground beyond has an equal claim to it."""
    return (count - at_edge / 2) / area_m2


def is_at_edge(result: Count) -> Array:
    """For each panicle, whether the picture ends at it: at its border, or at a gap larger than the panicle."""
    found, reach = result.detections, EDGE / 2 / result.scale
    margins = np.minimum(found.boxes[:, :2], (result.width, result.height) - found.boxes[:, 2:])
    at_edge: Array = margins.min(axis=1) < reach
    if result.gaps:
        import shapely  # late, as most counts have no gaps

        gaps, boxes = shapely.from_wkb(result.gaps), shapely.box(*(found.boxes + reach * np.array([-1, -1, 1, 1])).T)
        gap, box = shapely.STRtree(boxes).query(gaps, "intersects")
        at_edge[box[shapely.area(gaps)[gap] > shapely.area(boxes[box])]] = True
    return at_edge


def frame_of(result: Count) -> Any:
    """Its region or its whole picture, gaps included, as a polygon in pixels."""
    import shapely

    return shapely.Polygon(result.region) if result.region else shapely.box(0, 0, result.width, result.height)


def seen_part(result: Count) -> Any:
    """The ground that was counted, as a shape in pixels."""
    import shapely

    return frame_of(result).difference(shapely.union_all(shapely.from_wkb(result.gaps or [])))


def seen_areas(shapes: Array, result: Count) -> Array:
    """How much of each shape was counted, in square pixels."""
    import shapely

    inside, gaps = shapely.intersection(shapes, frame_of(result)), shapely.from_wkb(np.array(result.gaps or [], object))
    shape, gap = shapely.STRtree(gaps).query(inside, "intersects")
    hidden = np.bincount(shape, shapely.area(shapely.intersection(inside[shape], gaps[gap])), len(shapes))
    return np.asarray(shapely.area(inside) - hidden).clip(0)


def members(shapes: Array, found: Detections) -> tuple[Array, Array]:
    """The indices of each shape and of each panicle that is centred in it."""
    import shapely

    # The nudge gives a centre on the line between two plots to one of them.
    centres = shapely.points(found.centres.astype(float) + np.array([1e-4, 1.7e-4]))
    shape, panicle = shapely.STRtree(centres).query(shapes, "contains")
    return shape, panicle


def in_region(found: Detections, region: Corners | None) -> Detections:
    if not region:
        return found
    import shapely

    return found[np.sort(members(np.array([shapely.Polygon(region)]), found)[1])]


def with_density(result: Count, ground: Ground, area_m2: float | None) -> Count:
    """Keeps the panicles that are centred in the result's region."""
    if result.region:
        result = _within_region(result)
    area = area_m2 or (_pixels_seen(result, ground) * (ground.gsd_mm / 1000) ** 2 if ground.gsd_mm else None)
    if not area:
        return replace(result, note="; ".join(filter(None, [result.note, ground.why_unknown])) or None)
    at_edge = int(is_at_edge(result).sum())
    return replace(result, area_m2=rounded(area), at_edge=at_edge, per_m2=rounded(density(result.count, at_edge, area)))


def _within_region(result: Count) -> Count:
    found, frame = result.detections, frame_of(result)
    inside, near = members(np.array([frame]), found)[1], members(np.array([frame.envelope]), found)[1]
    beside = found[np.setdiff1d(near, inside)]
    listed = np.column_stack([beside.centres, beside.scores]).astype(float).round(2).tolist()
    return replace(result, detections=found[np.sort(inside)], beside=listed or None)


def _pixels_seen(result: Count, ground: Ground) -> float:
    """In pixels as large as those at the picture's centre."""
    if (lens := ground.lens) and lens.radial:
        import shapely

        shape, centre = seen_part(result).segmentize(result.width / LENS_STEPS), (result.width / 2, result.height / 2)
        return float(shapely.transform(shape, lambda points: lens.undistorted(points - centre)).area)
    if result.region or result.gaps:
        pixels = float(seen_areas(np.array([frame_of(result)]), result)[0])
        return pixels if pixels >= 1 else 0
    return result.width * result.height
