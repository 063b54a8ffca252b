"""20 MP frames with true boxes, tiled from labelled 640 px photos."""

from itertools import product
from pathlib import Path

import numpy as np

from ricecount.detections import Detections
from ricecount.images.photo import encode_jpeg
from ricecount.images.windows import Window
from ricecount.labels.folder import LabelledPhoto, find_labelled, places
from ricecount.labels.yolo import write_labels

WIDTH, HEIGHT, SIDE = 5472, 3648, 640
QUALITY = 90  # about 11 MB, as from a drone


def write_frames(tiles: Path, folder: Path, count: int) -> list[LabelledPhoto]:
    """No object crosses a seam between photos, so the seams lie at a random offset from any counter's grid."""
    photos = [(photo.pixels(), labels) for photo, labels in (tile.open() for tile in find_labelled(tiles))]
    cells = list(product(range(0, HEIGHT + SIDE, SIDE), range(0, WIDTH + SIDE, SIDE)))
    for number in range(count):
        rng = np.random.default_rng(number)
        canvas, boxes = np.zeros((cells[-1][0] + SIDE, cells[-1][1] + SIDE, 3), np.uint8), []
        for (y, x), index in zip(cells, np.resize(rng.permutation(len(photos)), len(cells)), strict=True):
            canvas[y : y + SIDE, x : x + SIDE] = photos[index][0]
            boxes.append(photos[index][1].shifted(x, y))
        view = Window(*rng.integers(SIDE, size=2).tolist(), WIDTH, HEIGHT)
        image, label_file = places(folder, f"frame{number:03}", ".jpg")
        image.write_bytes(encode_jpeg(canvas[view.slices], QUALITY))
        write_labels(label_file, view.labels_of(Detections.join(boxes)), WIDTH, HEIGHT)
    return find_labelled(folder)
