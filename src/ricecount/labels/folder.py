"""The pipeline's own layout: photos with YOLO labels of class 0, beside them or in `labels/` next to `images/`."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ricecount.detections import Array, Detections
from ricecount.errors import ImageError, LabelError
from ricecount.images.find import find_photos
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.labels.yolo import read_labels, write_labels


@dataclass(frozen=True)
class LabelledPhoto:
    name: str  # the image's path within the folder
    image: Path
    labels: Path

    def open(self) -> tuple[Photo, Detections]:
        try:
            photo = Photo.open(self.image)
        except ImageError as error:
            raise ImageError(f"{self.image}: {error}") from None
        return photo, read_labels(self.labels, photo.width, photo.height)


def find_labelled(folder: Path) -> list[LabelledPhoto]:
    """An empty label file says that a photo has no panicles. A photo without one is unlabelled, and left out."""
    photos = [
        LabelledPhoto(image.relative_to(folder).as_posix(), image, labels)
        for image in find_photos(folder)
        if (labels := label_file_of(image))
    ]
    if not photos:
        raise LabelError(f"{folder} holds no labelled photos: add some with `ricecount import`")
    return photos


def label_file_of(image: Path) -> Path | None:
    beside = image.with_suffix(".txt")
    parts = beside.parts
    swapped = [Path(*parts[:i], "labels", *parts[i + 1 :]) for i, part in enumerate(parts) if part.lower() == "images"]
    return next((path for path in (*reversed(swapped), beside) if path.is_file()), None)


def write_labelled(folder: Path, stem: str, pixels: Array, labels: Detections) -> None:
    """Adds `images/STEM.jpg` and `labels/STEM.txt`."""
    image, label_file = places(folder, stem, ".jpg")
    image.write_bytes(encode_jpeg(pixels))
    write_labels(label_file, labels, pixels.shape[1], pixels.shape[0])


def copy_labelled(folder: Path, stem: str, photo: LabelledPhoto) -> None:
    image, label_file = places(folder, stem, photo.image.suffix)
    shutil.copyfile(photo.image, image)
    shutil.copyfile(photo.labels, label_file)


def places(folder: Path, stem: str, suffix: str) -> tuple[Path, Path]:
    """Where an image and its label file go. Their folders are made."""
    image, label_file = folder / "images" / f"{stem}{suffix}", folder / "labels" / f"{stem}.txt"
    for path in (image, label_file):
        path.parent.mkdir(parents=True, exist_ok=True)
    return image, label_file
