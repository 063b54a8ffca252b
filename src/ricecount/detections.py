"""Boxes with scores: the one type that everything passes around.

A box is x1, y1, x2, y2 in pixels of the image as it is displayed, from its top left corner.
Labels are detections whose scores are 1.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

MIN_VISIBLE = 0.25  # a smaller part of a cut panicle is not labelled


@dataclass(frozen=True, eq=False)
class Detections:
    boxes: Array  # [N, 4]
    scores: Array  # [N]

    @classmethod
    def certain(cls, boxes: ArrayLike) -> Detections:
        boxes = np.asarray(boxes, np.float32).reshape(-1, 4)
        return cls(boxes, np.ones(len(boxes), np.float32))

    @classmethod
    def join(cls, parts: Iterable[Detections]) -> Detections:
        parts = [cls.certain([]), *parts]
        return cls(np.concatenate([p.boxes for p in parts]), np.concatenate([p.scores for p in parts]))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: Array | slice) -> Detections:
        return Detections(self.boxes[index], self.scores[index])

    @property
    def centres(self) -> Array:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @property
    def sizes(self) -> Array:
        """Widths and heights, [N, 2]."""
        return self.boxes[:, 2:] - self.boxes[:, :2]

    def above(self, score: float) -> Detections:
        return self[self.scores >= score]

    def shifted(self, x: float, y: float) -> Detections:
        return Detections(self.boxes + np.array([x, y, x, y], np.float32), self.scores)

    def scaled(self, x: float, y: float) -> Detections:
        return Detections(self.boxes * np.array([x, y, x, y], np.float32), self.scores)

    def mirrored(self, width: float) -> Detections:
        """As in a picture of this width that is flipped left to right."""
        return Detections(self.boxes[:, [2, 1, 0, 3]], self.scores).scaled(-1, 1).shifted(width, 0)

    def clipped(self, width: float, height: float, min_visible: float = 0.0) -> Detections:
        """Cut to an image. A box goes unless more than `min_visible` of its area is left."""
        inside = Detections(self.boxes.clip(0, np.array([width, height] * 2, np.float32)), self.scores)
        sizes = inside.sizes.clip(min=0)
        return inside[sizes.prod(1) > min_visible * np.abs(self.sizes.prod(1))]
