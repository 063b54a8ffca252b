"""Counts only some parts of a photo, such as the plots that it sees best.

Each part is counted with its own surroundings, so its count does not depend on which others are asked for.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from ricecount.counting.density import density, is_at_edge, members, seen_areas
from ricecount.counting.detector import Detector
from ricecount.counting.flags import MEANINGS, flags_of
from ricecount.counting.jobs import Job
from ricecount.counting.result import Count, Part, rounded
from ricecount.counting.survey import Survey
from ricecount.detections import Detections
from ricecount.images.appearance import Appearance
from ricecount.images.crop import Crop
from ricecount.images.photo import Photo
from ricecount.images.pyramid import Pyramid

MARGIN = 0.75  # long panicles: one that is centred on the outline is whole, with some ground around it


def scale_of_parts(detector: Detector, job: Job, whole: Pyramid) -> tuple[float, str | None]:
    """As a `Survey` finds it, from the stretch of the photo that holds them."""
    bounds = shapely.total_bounds(shapely.from_wkb(list(job.parts)))
    return Survey(detector, Crop.around(whole, bounds.tolist())).find_scale(job.options.gsd_mm)


def count_parts(detector: Detector, job: Job, photo: Photo) -> Count:
    whole, options = Pyramid(photo), job.options
    scale, note = scale_of_parts(detector, job, whole) if options.scale == "auto" else (options.scale, None)
    empty = Count(job.name, whole.photo.width, whole.photo.height, Detections.certain([]), scale, detector.model)
    shapes = dict(zip(job.parts, shapely.from_wkb(list(job.parts)), strict=True))
    counted = {outline: _count_around(detector, job, whole, empty, shape) for outline, shape in shapes.items()}
    parts = [_part(outline, shapes[outline], job.parts[outline], result) for outline, result in counted.items()]
    return replace(_joined(empty, {shapes[key]: result for key, result in counted.items()}, parts), note=note)


def _count_around(detector: Detector, job: Job, whole: Pyramid, empty: Count, shape: Any) -> Count:
    """All that is found in and near the shape, in the photo's pixels."""
    crop = Crop.around(whole, shape.bounds, MARGIN * detector.geometry.long_length / empty.scale)
    found = Survey(detector, crop).detect(empty.scale, detector.thresholds_from(job.options.min_score))
    corner = crop.window.x, crop.window.y
    gaps = shapely.transform(shapely.from_wkb(np.array(found.gaps, object)), lambda points: points + corner)
    return replace(
        empty,
        detections=found.detections.shifted(*corner),
        flags=flags_of(Appearance.of(found.pixels), found.detections, detector.thresholds),
        gaps=list(shapely.to_wkb(gaps, hex=True)) or None,
    )


def _part(outline: str, shape: Any, area_m2: float, around: Count) -> Part:
    shapes = np.array([shape])
    own = members(shapes, around.detections)[1]
    at_edge = is_at_edge(around)[own]
    lengths = around.detections[own[~at_edge]].sizes.max(axis=1)
    length = round(float(np.median(lengths)), 1) if len(lengths) else None
    seen_m2 = area_m2 * seen_areas(shapes, around)[0] / shape.area
    return Part(outline, len(own), int(at_edge.sum()), rounded(seen_m2), length, around.flags)


def _joined(empty: Count, counted: Mapping[Any, Count], parts: list[Part]) -> Count:
    """For the photo as a whole, in which ground that two parts share belongs to the first."""
    shapes = np.array(list(counted))
    in_shapes, in_bounds = shapely.STRtree(shapes), shapely.STRtree(shapely.envelope(shapes))
    inside, beside, area = [], [], 0.0
    for number, (shape, around) in enumerate(counted.items()):
        owner, nearest = (_first_holder(tree, around.detections) for tree in (in_shapes, in_bounds))
        inside.append(around.detections[owner == number])
        beside.append(around.detections[(owner == len(shapes)) & (nearest == number)])
        earlier = shapely.union_all(shapes[[other for other in in_shapes.query(shape) if other < number]])
        area += parts[number].area_m2 * shape.difference(earlier).area / shape.area

    near = Detections.join(beside)
    gaps = shapely.get_parts(shapely.union_all(shapely.from_wkb([g for c in counted.values() for g in c.gaps or []])))
    result = replace(
        empty,
        detections=Detections.join(inside),
        flags=[flag for flag in MEANINGS if any(flag in (part.flags or ()) for part in parts)] or None,
        gaps=list(shapely.to_wkb(gaps, hex=True)) or None,
        beside=np.column_stack([near.centres, near.scores]).astype(float).round(2).tolist() or None,
        parts=parts,
    )
    if not area:
        return result
    at_edge = int(is_at_edge(result).sum())
    return replace(result, area_m2=rounded(area), at_edge=at_edge, per_m2=rounded(density(result.count, at_edge, area)))


def _first_holder(tree: shapely.STRtree, found: Detections) -> Any:
    """For each panicle, the number of the first shape that it is centred in, or else the number of shapes."""
    first = np.full(len(found), len(tree.geometries))
    if found:
        near = tree.query(shapely.box(*found.boxes[:, :2].min(axis=0), *found.boxes[:, 2:].max(axis=0)))
        shape, panicle = members(tree.geometries[near], found)
        np.minimum.at(first, panicle, near[shape])
    return first
