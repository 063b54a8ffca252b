"""From a point on the ground to a pixel, and back.

A camera's axes are x to the right, y down the picture and z ahead. Ideal points are x / z and y / z: where a
pinhole camera of focal length 1 would show them. Pixels are measured from the picture's top left corner.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from ricecount.detections import Array
from ricecount.errors import ImageError
from ricecount.images.lens import Lens
from ricecount.images.photo import Header

BORDER_STEPS = 12  # along a picture's width: a distorted edge is a curve
SAME_SHAPE = 0.005


@dataclass(frozen=True, eq=False)
class Intrinsics:
    """Brown's model."""

    width: int
    height: int
    matrix: Array  # [2, 3], from distorted points to pixels
    radial: tuple[float, ...] = ()
    tangential: tuple[float, float] = (0, 0)  # in OpenCV's order

    def __post_init__(self) -> None:
        numbers = [*self.matrix.ravel(), *self.radial, *self.tangential]
        if not (np.isfinite(numbers).all() and min(self.width, self.height, self.focal_pixels) > 0):
            raise ValueError("a lens has impossible values")

    @property
    def focal_pixels(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.matrix[:, :2]))))

    @cached_property
    def border(self) -> Array:
        """The picture's edge, as ideal points."""
        frame = shapely.box(0, 0, self.width, self.height).segmentize(self.width / BORDER_STEPS)
        return self.to_ideal(shapely.get_coordinates(frame))

    def to_pixels(self, ideal: Array) -> Array:
        """Only for points within the `border`: far beyond it, the model folds back into the picture."""
        stretch = np.polynomial.polynomial.polyval(np.square(ideal).sum(axis=1), (1, *self.radial))
        return np.asarray((ideal * stretch[:, None] + self._shift(ideal)) @ self.matrix[:, :2].T + self.matrix[:, 2])

    def to_ideal(self, pixels: Array) -> Array:
        distorted = (pixels - self.matrix[:, 2]) @ np.linalg.inv(self.matrix[:, :2]).T
        ideal = distorted
        for _ in range(4):  # the tangential shift is small, so this settles at once
            ideal = Lens(1, self.radial).undistorted(distorted - self._shift(ideal))
        return np.asarray(ideal)

    def as_displayed(self, header: Header) -> Intrinsics:
        """For a photo that was resized, or that its EXIF turns. Cameras are solved on the pixels as they are stored."""
        swap, row_step, column_step = header.orientation
        width, height = (header.height, header.width) if swap else (header.width, header.height)
        if abs(width / height * self.height / self.width - 1) > SAME_SHAPE:
            raise ImageError(
                f"it has {width}×{height} pixels, and its camera was solved for {self.width}×{self.height}: "
                "it was cropped or turned since"
            )
        matrix = (self.matrix * [[width / self.width], [height / self.height]])[:: -1 if swap else 1]
        for axis, step, length in ((0, column_step, header.width), (1, row_step, header.height)):
            if step < 0:
                matrix[axis] = (0, 0, length) - matrix[axis]
        return replace(self, width=header.width, height=header.height, matrix=matrix)

    def _shift(self, ideal: Array) -> Array:
        (p1, p2), (x, y) = self.tangential, ideal.T
        squared = x * x + y * y
        return np.column_stack(
            [2 * p1 * x * y + p2 * (squared + 2 * x * x), p1 * (squared + 2 * y * y) + 2 * p2 * x * y]
        )


@dataclass(frozen=True, eq=False)
class Pose:
    """A camera in a site's coordinates."""

    position: Array  # [3]
    rotation: Array  # [3, 3], from the site's axes to the camera's
    intrinsics: Intrinsics

    def __post_init__(self) -> None:
        if not (np.isfinite(self.position).all() and np.allclose(self.rotation @ self.rotation.T, np.eye(3), 0, 1e-3)):
            raise ValueError("a camera has impossible values")

    def to_ideal(self, points: Array) -> Array:
        """Of points [N, 3] before the camera."""
        seen = (points - self.position) @ self.rotation.T
        return np.asarray(seen[:, :2] / seen[:, 2:])

    def to_pixels(self, points: Array) -> Array:
        return self.intrinsics.to_pixels(self.to_ideal(points))

    def rays(self, ideal: Array) -> Array:
        """Directions [N, 3] in the site, which go a metre ahead of the camera."""
        return np.asarray(np.column_stack([ideal, np.ones(len(ideal))]) @ self.rotation)

    def rays_through(self, pixels: Array) -> Array:
        return self.rays(self.intrinsics.to_ideal(pixels))


def rotation_about(vector: Array) -> Array:
    """Rodrigues' formula, for an axis whose length is the angle."""
    angle = np.linalg.norm(vector)
    cross = np.cross(np.eye(3), vector / (angle or 1))
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)
