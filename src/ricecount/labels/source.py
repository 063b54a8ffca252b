"""Reads a folder of photos and labels as any common tool left it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import ParseError

from ricecount.detections import Detections
from ricecount.errors import ImageError, LabelError
from ricecount.images.find import SUFFIXES, find_files
from ricecount.images.photo import Photo
from ricecount.labels import yolo
from ricecount.labels.json_formats import read_json
from ricecount.labels.pairing import Fit, PhotoIndex
from ricecount.labels.rows import Annotation, find_faults, to_boxes
from ricecount.labels.xml_formats import read_xml

Format = Literal["yolo", "voc", "coco", "labelme", "cvat"]
LABEL_SUFFIXES = {"yolo": ".txt", "voc": ".xml", "cvat": ".xml", "coco": ".json", "labelme": ".json"}


@dataclass(frozen=True)
class SourcePhoto:
    name: str  # the image's path within the source
    image: Path
    annotation: Annotation  # with only the chosen classes, as class 0
    label_name: str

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
            rows = [r._replace(x1=r.x1 / width, y1=r.y1 / height, x2=r.x2 / width, y2=r.y2 / height) for r in rows]
        if faults := find_faults(self.label_name, rows):
            raise LabelError("\n".join(faults))
        return photo, to_boxes(rows, width, height)


@dataclass
class Source:
    format: str = ""
    photos: list[SourcePhoto] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def read_source(root: Path, classes: Collection[str] = (), only: Format | None = None) -> Source:
    files = {path.relative_to(root).as_posix(): path for path in find_files(root)}
    images = {name: path for name, path in files.items() if path.suffix.lower() in SUFFIXES}
    index, source = PhotoIndex(images), Source()
    by_format, unreadable = _read_label_files(root, files, index)
    if only is None and len(by_format) > 1:
        raise LabelError(f"the labels are in several formats: choose with --format {' or '.join(sorted(by_format))}")
    source.format = only or next(iter(by_format), "")
    # A broken file of another kind, such as a log, is none of our business.
    source.faults = [fault for suffix, fault in unreadable if LABEL_SUFFIXES.get(source.format, suffix) == suffix]

    claims: dict[str, tuple[Fit, Annotation, str]] = {}
    disputed = set()
    for annotation in by_format.get(source.format, []):
        label_name = annotation.file.relative_to(root).as_posix()
        reference = annotation.image or annotation.file.stem
        try:
            name, fit = index.find(reference, label_name) or ("", ())
            if not name:
                raise LabelError(f"there is no photo {reference!r}")
            if name in claims and claims[name][0] == fit and claims[name][1].rows != annotation.rows:
                disputed.add(name)
                raise LabelError(f"{claims[name][2]} also labels {name}, differently")
        except LabelError as error:
            source.faults.append(f"{label_name}: {error}")
            continue
        if name not in claims or fit > claims[name][0]:
            claims[name] = fit, annotation, label_name
    claims = {name: claim for name, claim in claims.items() if name not in disputed}
    if not claims and not source.faults:
        raise LabelError(f"found {len(images)} photos, but no YOLO, Pascal VOC, COCO, LabelMe or CVAT labels for them")

    chosen = _choose_classes({row.category for _, a, _ in claims.values() for row in a.rows} - {""}, classes)
    for name, (_, annotation, label_name) in sorted(claims.items()):
        # A row without a class is a fault, which opening the photo reports.
        rows = [row._replace(category=row.category and "0") for row in annotation.rows if row.category in {"", *chosen}]
        source.photos.append(SourcePhoto(name, images[name], replace(annotation, rows=rows), label_name))
    source.unlabelled = [name for name in images if name not in claims]
    return source


def _read_label_files(
    root: Path, files: dict[str, Path], index: PhotoIndex
) -> tuple[dict[str, list[Annotation]], list[tuple[str, str]]]:
    """Annotations by format, and the suffix and fault of each file that cannot be read."""
    by_format: dict[str, list[Annotation]] = {}
    unreadable = []
    class_names = yolo.ClassNames(root)
    for name, path in files.items():
        kind, annotations = "", list[Annotation]()
        try:
            match path.suffix.lower():
                case ".xml":
                    kind, annotations = read_xml(path)
                case ".json":
                    kind, annotations = read_json(path)
                case ".txt" if index.find(path.stem, name):  # other text files are notes and lists
                    kind, annotations = "yolo", [_read_yolo(path, class_names.within(path.parent))]
        except KeyError as error:
            unreadable.append((path.suffix.lower(), f"{name}: an entry lacks {error}"))
        except (LabelError, ParseError, ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
            unreadable.append((path.suffix.lower(), f"{name}: {error}"))
        if annotations:
            by_format.setdefault(kind, []).extend(annotations)
    return by_format, unreadable


def _read_yolo(path: Path, names: dict[str, str]) -> Annotation:
    rows = [row._replace(category=names.get(row.category, "")) if names else row for row in yolo.read_rows(path)]
    return Annotation(path, rows, in_pixels=False)


def _choose_classes(present: set[str], wanted: Collection[str]) -> set[str]:
    listed = ", ".join(map(repr, sorted(present)))
    if missing := set(wanted) - present:
        raise LabelError(f"no label has the class {min(missing)!r}; the classes are {listed}")
    if not wanted and len(present) > 1:
        raise LabelError(f"the labels have several classes ({listed}): say which to count with --class")
    return set(wanted) or present
