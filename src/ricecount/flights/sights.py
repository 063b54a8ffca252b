"""What each photo shows of each plot.

A slope is a ray's way across the ground for each metre that it descends, so its length is the tangent of its angle
from straight down. In slopes, what a photo shows is one polygon, whatever the ground below is like.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ricecount.cameras.projection import Pose
from ricecount.detections import Array
from ricecount.flights.canopy import Canopy

STEEPEST = 45  # degrees from straight down: ground that is seen at more is not counted
WHOLE = 30  # degrees, of a plot's centre: beyond it, pieces from above are better than one photo
INNER = 0.88  # of a photo: a seam at its border would cut panicles in two
LEAST_HEIGHT = 0.3  # metres above the canopy
SIDE_STEP = 0.25  # metres between the points of an outline that are tested
CURVE_STEPS, CURVE_ERROR = 40, 0.2  # an outline's points for each camera's height; the pixels by which it may stray


class Sights:
    def __init__(self, poses: Sequence[Pose], canopy: Canopy) -> None:
        self.poses, self.canopy = poses, canopy
        self.positions = np.array([pose.position for pose in poses])
        self._fields: dict[tuple[int, float], Array] = {}

    @cached_property
    def near(self) -> list[Array]:
        """For each plot, the photos above it that may show some of it."""
        canopy, places = self.canopy, shapely.STRtree(shapely.points(self.positions[:, :2]))
        reach = math.tan(math.radians(STEEPEST))
        near = [np.array([], int)] * len(canopy.shapes)
        for plot in canopy.known:
            shape, level = canopy.shapes[plot], canopy.centres[plot, 2]
            photos = places.query(shape, "dwithin", max(self.positions[:, 2].max() - level, 0) * reach)
            heights = self.positions[photos, 2] - level
            is_near = shapely.distance(places.geometries[photos], shape) < heights * reach
            near[plot] = np.sort(photos[is_near & (heights > LEAST_HEIGHT)])
        return near

    @cached_property
    def below(self) -> Array:
        """For each photo, the nearest plot."""
        centres = shapely.STRtree(shapely.points(self.canopy.centres[self.canopy.known, :2]))
        return np.asarray(self.canopy.known[centres.nearest(shapely.points(self.positions[:, :2]))])

    @cached_property
    def heights(self) -> Array:
        """Of each camera, above that plot."""
        return np.asarray(self.positions[:, 2] - self.canopy.centres[self.below, 2])

    @cached_property
    def gsd_mm(self) -> list[float]:
        """Of each photo, straight down."""
        heights = self.heights.clip(LEAST_HEIGHT).tolist()
        return [1000 * height / pose.intrinsics.focal_pixels for height, pose in zip(heights, self.poses, strict=True)]

    def angles(self, photos: int | Array, points: Array) -> Array:
        """Degrees from straight down."""
        way = points - self.positions[photos]
        return np.degrees(np.arctan2(np.hypot(way[..., 0], way[..., 1]), -way[..., 2]))

    def holding(self, plot: int) -> dict[int, float]:
        """The photos that hold all of the plot, each with the angle at its centre."""
        canopy, photos = self.canopy, self.near[plot]
        angles = self.angles(photos, canopy.centres[plot])
        photos, angles = photos[angles <= WHOLE], angles[angles <= WHOLE]
        outline = canopy.lifted(plot, shapely.get_coordinates(canopy.shapes[plot].convex_hull.segmentize(SIDE_STEP)))
        ways = outline - self.positions[photos, None]
        slopes = ways[..., :2] / np.maximum(-ways[..., 2:], 1e-6)
        holds = shapely.contains_xy(self._whole_fields[photos, None], slopes[..., 0], slopes[..., 1]).all(axis=1)
        return dict(zip(photos[holds].tolist(), angles[holds].tolist(), strict=True))

    def footprint(self, photo: int, plot: int, steepest: float) -> Any:
        """The part of the plot's plane that the photo shows at up to so many degrees.

        Short of the `STEEPEST`, it is that of the photo's inner part.
        """
        if (photo, steepest) not in self._fields:
            self._fields[photo, steepest] = self._field(photo, steepest)

        def on_the_plane(slopes: Array) -> Array:
            return self.canopy.hit(plot, self.positions[photo], np.column_stack([slopes, -np.ones(len(slopes))]))

        return shapely.transform(self._fields[photo, steepest], on_the_plane)

    def in_pixels(self, photo: int, plot: int, shape: Any) -> Any:
        """A shape within the photo's footprint. The lens bends its sides."""
        pose, step = self.poses[photo], self.height(photo, plot) / CURVE_STEPS
        curved = shapely.transform(
            shape.segmentize(step), lambda xy: pose.to_pixels(self.canopy.lifted(plot, xy)).round(2)
        )
        return shapely.make_valid(curved.simplify(CURVE_ERROR), method="structure", keep_collapsed=False)

    def height(self, photo: int, plot: int) -> float:
        return float(self.positions[photo, 2] - self.canopy.centres[plot, 2])

    @cached_property
    def _whole_fields(self) -> Array:
        fields = np.array([self._field(photo, STEEPEST) for photo in range(len(self.poses))], object)
        shapely.prepare(fields)
        return fields

    def _field(self, photo: int, steepest: float) -> Any:
        pose = self.poses[photo]
        rays = pose.rays(pose.intrinsics.border * (INNER if steepest < STEEPEST else 1))
        # Rays to the horizon and above it are bent down to where they are still far outside the circle.
        slopes = rays[:, :2] / np.maximum(-rays[:, 2:], 0.05)
        circle = shapely.Point(0, 0).buffer(math.tan(math.radians(steepest)), quad_segs=6)
        return shapely.make_valid(shapely.Polygon(slopes), method="structure").intersection(circle)
