"""20 MP frames with true boxes, tiled from labelled 640 px photos."""

from pathlib import Path

from ricecount.datasets.frames import tiled_frame
from ricecount.images.photo import encode_jpeg
from ricecount.labels.folder import LabelledPhoto, find_labelled, places
from ricecount.labels.yolo import write_labels

WIDTH, HEIGHT, SIDE = 5472, 3648, 640
QUALITY = 90  # about 11 MB, as from a drone


def write_frames(tiles: Path, folder: Path, count: int) -> list[LabelledPhoto]:
    photos = [(photo.pixels(), labels) for photo, labels in (tile.open() for tile in find_labelled(tiles))]
    for number in range(count):
        pixels, labels = tiled_frame(photos, WIDTH, HEIGHT, number)
        image, label_file = places(folder, f"frame{number:03}", ".jpg")
        image.write_bytes(encode_jpeg(pixels, QUALITY))
        write_labels(label_file, labels, WIDTH, HEIGHT)
    return find_labelled(folder)
