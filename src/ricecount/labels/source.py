"""Reads a folder of photos and labels as any common tool left it."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from ricecount.detections import Detections
from ricecount.errors import ImageError, LabelError, listing, some
from ricecount.images.find import SUFFIXES, find_files
from ricecount.images.origin import origin_of
from ricecount.images.photo import Photo
from ricecount.labels.files import read_label_files
from ricecount.labels.pairing import Fit, PhotoIndex
from ricecount.labels.rows import ROUNDING, Annotation, count_repeats, find_faults, shapes_of, to_boxes
from ricecount.labels.unread import describe_unread

Format = Literal["yolo", "voc", "coco", "labelme", "cvat", "label-studio", "cell-counter"]
LABEL_SUFFIXES = {
    "yolo": ".txt",
    **dict.fromkeys(("voc", "cvat", "cell-counter"), ".xml"),
    **dict.fromkeys(("coco", "labelme", "label-studio"), ".json"),
}
MOST_NAMED = 10


@dataclass(frozen=True)
class SourcePhoto:
    name: str  # the image's path within the source
    image: Path
    annotation: Annotation  # with only the chosen classes, as class 0
    label_name: str

    @property
    def has_points(self) -> bool:
        return any(row.is_point for row in self.annotation.rows)

    def open(self) -> tuple[Photo, Detections]:
        """Raises for a photo that cannot be read, and for labels that do not fit it."""
        try:
            photo = Photo.open(self.image)
        except ImageError as error:
            raise ImageError(f"{self.name}: {error}") from None
        drawn_on, rows, (width, height) = self.annotation.size, self.annotation.rows, (photo.width, photo.height)
        if drawn_on not in (None, (width, height)):
            cause = (
                "it was rotated, or the tool ignored its EXIF rotation"
                if drawn_on == (height, width)
                else "it was resized"
            )
            raise LabelError(
                f"{self.label_name}: the labels were drawn on {drawn_on[0]}×{drawn_on[1]} pixels, "
                f"but {self.name} is {width}×{height}: {cause}"
            )
        if self.annotation.in_pixels:
            if rows and all(row.is_shape and 0 < max(row.box) <= 1 + ROUNDING for row in rows):
                raise LabelError(f"{self.label_name}: the boxes of {self.name} are fractions, where pixels belong")
            rows = [r._replace(x1=r.x1 / width, y1=r.y1 / height, x2=r.x2 / width, y2=r.y2 / height) for r in rows]
        if faults := find_faults(self.label_name, rows):
            raise LabelError("\n".join(faults))
        if len({row.is_point for row in rows}) > 1:
            raise LabelError(f"{self.label_name}: {self.name} has both boxes and points; mark all its panicles one way")
        return photo, to_boxes(rows, width, height)


@dataclass
class Source:
    format: str = ""
    photos: list[SourcePhoto] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on the files and rows that are not used
    lacks_class_names: bool = False  # then the list is at fault, and not the photos


def read_source(root: Path, classes: Collection[str] = (), only: Format | None = None) -> Source:
    """Every file that may hold labels is used, or else named in the faults or the notes."""
    files = {path.relative_to(root).as_posix(): path for path in find_files(root)}
    images = {name: path for name, path in files.items() if path.suffix.lower() in SUFFIXES}
    wanted = {name: path for name, path in files.items() if not only or path.suffix.lower() == LABEL_SUFFIXES[only]}
    index = PhotoIndex(images)
    read = read_label_files(root, wanted, index)
    if only is None and len(read.by_format) > 1:
        formats = " or ".join(sorted(read.by_format))
        raise LabelError(f"the labels are in several formats: choose with --format {formats}")
    source = Source(only or next(iter(read.by_format), ""), lacks_class_names=read.lacks_class_names)
    annotations = read.by_format.get(source.format, [])
    # A broken file of another kind, such as a log, is only named.
    suffix = LABEL_SUFFIXES.get(source.format)
    broken = {path: fault for path, fault in read.unreadable.items() if suffix in (None, path.suffix.lower())}
    source.faults = list(broken.values())
    seen = {*broken, *images.values(), *(annotation.file for annotation in annotations)}
    unread = _describe({name: path for name, path in files.items() if path not in seen})

    claims = _pair(root, annotations, index, source)
    if not claims and not source.faults:
        formats = (
            f"{only} labels" if only else "YOLO, Pascal VOC, COCO, LabelMe, CVAT, Label Studio or Cell Counter labels"
        )
        raise LabelError("\n  ".join([f"found {len(images)} photos, but no {formats} for them", *unread]))
    present = {row.category for annotation, _ in claims.values() for row in annotation.rows} - {""}
    if source.faults and set(classes) - present:  # the faults may be why a class is missing
        raise LabelError(listing(source.faults))
    chosen, repeats = _choose_classes(present, classes), dict[str, int]()
    claims = {name: claim for name, claim in claims.items() if not _is_unopened_square(images[name], claim[0])}
    for name, (annotation, label_name) in sorted(claims.items()):
        # A row without a class is a fault, which opening the photo reports.
        rows = [row for row in annotation.rows if not row.category or row.category in chosen]
        source.photos.append(SourcePhoto(name, images[name], replace(annotation, rows=rows).as_one_class(), label_name))
        if number := count_repeats([row for row in rows if row.is_shape]):
            repeats[label_name] = repeats.get(label_name, 0) + number
    if repeats:
        source.notes.append(f"{sum(repeats.values())} exact duplicates of boxes were dropped, in {some(list(repeats))}")
    source.unlabelled = [name for name in images if name not in claims]
    source.notes += unread
    return source


def _is_unopened_square(image: Path, annotation: Annotation) -> bool:
    """CVAT lists every picture of a task, and people click only as many squares as they have time for."""
    with suppress(ImageError):  # opening it later will report that
        return annotation.is_only_listed and bool(origin_of(Photo.open(image)).within)
    return False


def _pair(
    root: Path, annotations: list[Annotation], index: PhotoIndex, source: Source
) -> dict[str, tuple[Annotation, str]]:
    """Each photo's annotation, with the name of its file. Adds faults and notes to `source`."""
    claims: dict[str, list[tuple[Fit, Annotation, str]]] = defaultdict(list)
    for annotation in annotations:
        label_name = annotation.file.relative_to(root).as_posix()
        reference = annotation.image or annotation.file.stem
        try:
            if not (found := index.find(reference, label_name)):
                raise LabelError(f"there is no photo {reference!r}")
            claims[found[0]].append((found[1], annotation, label_name))
        except LabelError as error:
            source.faults.append(f"{label_name}: {error}")
    paired, outranked = {}, []
    for name, rivals in claims.items():
        (best, annotation, label_name), *others = sorted(rivals, key=lambda claim: claim[0], reverse=True)
        differing = [(fit, file) for fit, other, file in others if shapes_of(other.rows) != shapes_of(annotation.rows)]
        if disputes := [
            f"{file}: {label_name} also labels {name}, differently" for fit, file in differing if fit == best
        ]:
            source.faults += disputes
        else:
            paired[name] = annotation, label_name
            outranked += [f"{file} ({name} has {label_name})" for _, file in differing]
    if outranked:
        source.notes.append(
            f"labels that are not used, as others fit their photo better: {some(outranked, MOST_NAMED)}"
        )
    return paired


def _describe(files: dict[str, Path]) -> list[str]:
    described = {name: text for name, path in files.items() if (text := describe_unread(name, path))}
    known = [name for name, text in described.items() if text != name][:MOST_NAMED]
    others = [name for name in described if name not in known]
    rest = [f"files that are not read as labels: {some(others, MOST_NAMED)}"] if others else []
    return [described[name] for name in known] + rest


def _choose_classes(present: set[str], wanted: Collection[str]) -> set[str]:
    listed = ", ".join(map(repr, sorted(present)))
    if missing := set(wanted) - present:
        raise LabelError(f"no label has the class {min(missing)!r}; the classes are {listed}")
    if not wanted and len(present) > 1:
        raise LabelError(f"the labels have several classes ({listed}): say which to count with --class")
    return set(wanted) or present
