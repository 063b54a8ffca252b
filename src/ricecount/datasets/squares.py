"""A calibration's clicked square as a labelled tile."""

from PIL import Image

from ricecount.calibration.pictures import check_within
from ricecount.detections import Detections
from ricecount.images.origin import origin_of, tile_jpeg
from ricecount.images.photo import Photo


def without_surroundings(photo: Photo, labels: Detections, label_name: str) -> tuple[Photo, Detections]:
    """Nobody marked the panicles around the square. Any other photo is returned as it is."""
    if not (within := (origin := origin_of(photo)).within):
        return photo, labels
    check_within(labels, within, label_name)
    zoom = round((within[2] - within[0]) / (origin.box[2] - origin.box[0]))
    inside = Image.fromarray(photo.pixels()).crop(within).reduce(zoom)
    tile = Photo.open(tile_jpeg(inside, origin.model_copy(update={"within": None})))
    boxes = labels.shifted(-within[0], -within[1]).scaled(1 / zoom, 1 / zoom).boxes
    return tile, Detections.certain(boxes.clip(0, inside.size * 2))
