"""Large frames with true boxes, tiled from small labelled photos."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ricecount.detections import Array, Detections
from ricecount.images.windows import Window


def tiled_frame(
    photos: Sequence[tuple[Array, Detections]], width: int, height: int, seed: int
) -> tuple[Array, Detections]:
    """No object crosses a seam between photos, so the seams lie at a random offset from any counter's grid."""
    rng, side = np.random.default_rng(seed), min(min(pixels.shape[:2]) for pixels, _ in photos)
    square, cells = Window(0, 0, side, side), list(product(range(0, height + side, side), range(0, width + side, side)))
    canvas, boxes = np.zeros((cells[-1][0] + side, cells[-1][1] + side, 3), np.uint8), []
    for (y, x), index in zip(cells, np.resize(rng.permutation(len(photos)), len(cells)).tolist(), strict=True):
        canvas[y : y + side, x : x + side] = photos[index][0][square.slices]
        boxes.append(square.labels_of(photos[index][1]).shifted(x, y))
    left, top = rng.integers(side, size=2).tolist()
    view = Window(left, top, width, height)
    return canvas[view.slices], view.labels_of(Detections.join(boxes))
