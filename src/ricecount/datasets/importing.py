"""Copies labelled photos into a workspace's `data/`, as one folder with YOLO labels."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ricecount.cores import map_in_threads
from ricecount.counting.counter import Counter
from ricecount.datasets.notes import CREDIT_FILE, Note, write_left_out, write_notes
from ricecount.datasets.scratch import scratch_in
from ricecount.datasets.squares import without_surroundings
from ricecount.datasets.versions import EarlierImports
from ricecount.digest import digest_of
from ricecount.errors import ImageError, LabelError, SettingError, listing, some
from ricecount.evaluation.sizing import boxes_for
from ricecount.labels.folder import LabelledPhoto, places
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.prelabels import Prelabels
from ricecount.labels.sheet import read_column
from ricecount.labels.source import Format, SourcePhoto, read_source
from ricecount.labels.text import read_text
from ricecount.labels.yolo import write_labels

GROUP_COLUMNS = ("group", "plot", "site", "date")
_PART = re.compile(r"(?<![a-z])(train|val|test)(?:id|idation|ing)?(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Choices:
    name: str | None = None
    classes: list[str] = field(default_factory=list)
    format: Format | None = None
    groups: Path | None = None
    column: str | None = None
    credit: str = ""
    keep_split: bool = False
    confirmed: bool = False
    skip_faulty: bool = False
    replace: bool = False
    sizer: Callable[[], Counter] | None = None  # opens the model that gives points their sizes


@dataclass(frozen=True)
class Imported:
    folder: Path
    format: str
    photos: int
    boxes: int
    empty: int
    unlabelled: int
    prelabelled: int
    skipped: list[str]
    notes: list[str]


@dataclass(frozen=True)
class _Copy:
    name: str  # its path in the new folder
    note: Note
    boxes: int
    replaces: list[LabelledPhoto]


def import_source(source: Path, data: Path, choices: Choices) -> Imported:
    """All is read and checked beside `data`, and then moved in at once."""
    name = choices.name or (source.resolve().name if source.is_dir() else source.stem)
    if name != Path(name).name or name.startswith(".") or name.lower() in ("images", "labels"):
        raise SettingError(f"{name!r} cannot name a folder in data/: choose another with --name")
    if data.resolve().is_relative_to(source.resolve()) or source.resolve().is_relative_to(data.resolve()):
        raise SettingError(f"{source} and {data} overlap: import from a folder outside data/")
    target = data / name
    if target.exists() and not choices.replace:
        raise SettingError(f"{target} exists: add --replace to import it again, or choose another --name")
    earlier = EarlierImports(data, leaving_out=target)
    with scratch_in(data.parent) as scratch:
        root = source if source.is_dir() else _unzip(source, scratch / "zip")
        imported, replaced = _stage(root, scratch / "new", target, choices, earlier)
        data.mkdir(exist_ok=True)
        if target.exists():
            target.rename(scratch / "old")
        (scratch / "new").rename(target)
        if replaced:
            imports = sorted({PurePosixPath(photo.name).parts[0] for photo in replaced})
            imported.notes.append(
                f"{len(replaced)} photos were already in {some(imports)}. These labels replace theirs, "
                f"which are moved to {earlier.retire(replaced)}"
            )
    return imported


def _unzip(source: Path, folder: Path) -> Path:
    try:
        with zipfile.ZipFile(source, metadata_encoding="utf-8") as archive:
            size = sum(member.file_size for member in archive.infolist())
            if 2 * size > shutil.disk_usage(folder.parent).free:
                raise SettingError(f"{source} unpacks to {size / 1e9:.1f} GB, and the disk lacks room for twice that")
            archive.extractall(folder)
    except UnicodeDecodeError:
        raise LabelError(f"the names in {source} are not UTF-8: unpack it, and import the folder") from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise LabelError(f"{source} is not a folder or a readable zip file: {error}") from None
    return folder


def _stage(
    root: Path, folder: Path, target: Path, choices: Choices, earlier: EarlierImports
) -> tuple[Imported, set[LabelledPhoto]]:
    """Writes the new folder. Also returns the photos of earlier imports that it replaces."""
    source, prelabels = read_source(root, choices.classes, choices.format), Prelabels(root)
    index, notes = PhotoIndex([photo.name for photo in source.photos] + source.unlabelled), source.notes
    groups = read_column(choices.groups, index, choices.column, GROUP_COLUMNS, notes) if choices.groups else {}
    parts = _published_parts(root, source.photos, index) if choices.keep_split else {}
    stems, sizer = _stems(source.photos), None
    if pointed := sum(photo.has_points for photo in source.photos):
        if not choices.sizer:
            raise LabelError("the labels are points, which need a model to give them sizes")
        sizer = choices.sizer()
        notes.append(f"{pointed} photos have points, which are given the sizes of the boxes of {sizer.model}")

    def copy(entry: SourcePhoto) -> _Copy | str | None:
        """The copy, or the faults. None for a model's boxes on a photo that has a person's labels already."""
        try:
            photo, labels = entry.open()
        except (ImageError, LabelError) as error:
            return str(error)
        try:
            photo.verify()
            photo, labels = without_surroundings(photo, labels, entry.label_name)
            labels = boxes_for(labels.centres, photo, sizer) if sizer and entry.has_points else labels
        except (ImageError, LabelError) as error:
            return f"{entry.name}: {error}"
        assert isinstance(photo.source, bytes)
        digest = digest_of(photo.source)
        checked = choices.confirmed or entry.annotation.confirmed or not prelabels.unchanged(digest, labels)
        versions = earlier.copies_of(entry.image, len(photo.source), digest)
        if not checked and not all(version.note.prelabelled for version in versions):
            return None
        image, label_file = places(folder, stems[entry.name], entry.image.suffix)
        image.write_bytes(photo.source)
        write_labels(label_file, labels, photo.width, photo.height)
        group = groups.get(entry.name, ("",))[0] or max((version.note.group for version in versions), default="")
        note = Note.model_validate({"group": group, "part": parts.get(entry.name, ""), "prelabelled": not checked})
        return _Copy(image.relative_to(folder).as_posix(), note, len(labels), [version.photo for version in versions])

    results = dict(zip((photo.name for photo in source.photos), map_in_threads(copy, source.photos), strict=True))
    copies = [result for result in results.values() if isinstance(result, _Copy)]
    faulty = {name: result.splitlines() for name, result in results.items() if isinstance(result, str)}
    faults = source.faults + [line for lines in faulty.values() for line in lines]
    if faults and not (choices.skip_faulty and copies):
        can_skip = copies and not source.lacks_class_names
        advice = " Correct them, or add --skip-faulty to leave those photos out." if can_skip else ""
        raise LabelError("\nNote: ".join([f"{listing(faults)}\nNothing was imported.{advice}", *notes]))
    if outdone := [name for name, result in results.items() if result is None]:
        notes.append(
            f"{len(outdone)} photos have unchanged pre-labels here, and keep the checked labels of an earlier import "
            f"unless you add --confirmed: {some(outdone)}"
        )
        if not copies:
            raise LabelError(f"{notes[-1]}\nNothing was imported.")
    if source.unlabelled:
        notes.insert(0, f"{len(source.unlabelled)} photos have no labels and were left out: {some(source.unlabelled)}")
    if left_out := dict.fromkeys(source.unlabelled, "it has no labels") | {n: lines[0] for n, lines in faulty.items()}:
        write_left_out(folder, left_out)
    write_notes(folder, {each.name: each.note for each in copies})
    replaced = {photo for each in copies for photo in each.replaces}
    if credit := choices.credit or earlier.credit_for(replaced):
        (folder / CREDIT_FILE).write_text(f"{credit}\n", encoding="utf-8")
    imported = Imported(
        target,
        source.format,
        photos=len(copies),
        boxes=sum(each.boxes for each in copies),
        empty=sum(not each.boxes for each in copies),
        unlabelled=len(source.unlabelled),
        prelabelled=sum(each.note.prelabelled for each in copies),
        skipped=faults,
        notes=notes,
    )
    return imported, replaced


def _stems(photos: Iterable[SourcePhoto]) -> dict[str, str]:
    """Paths without suffixes and without `images` folders, numbered where they would then be equal."""
    stems: dict[str, str] = {}
    taken: set[str] = set()
    for photo in photos:
        path = PurePosixPath(photo.name.encode(errors="replace").decode())
        stem = wanted = "/".join([*(part for part in path.parent.parts if part.lower() != "images"), path.stem])
        while stem.casefold() in taken:
            stem = f"{wanted} ({len(taken)})" if stem == wanted else f"{stem}+"
        taken.add(stem.casefold())
        stems[photo.name] = stem
    return stems


def _published_parts(root: Path, photos: list[SourcePhoto], index: PhotoIndex) -> dict[str, str]:
    """From lists such as `val.txt`, or else from the names of folders and label files."""
    parts = {}
    for photo in photos:
        shared_file = photo.label_name if photo.annotation.image else ""
        if named := _PART.findall(f"{shared_file}/{PurePosixPath(photo.name).parent}"):
            parts[photo.name] = named[-1].lower()
    for path in sorted(root.rglob("*.txt")):
        if (listed := _PART.fullmatch(path.stem)) and not index.find(path.stem):
            lines = read_text(path).splitlines()
            parts |= {found[0]: listed[1].lower() for line in lines if (found := index.find(line.strip()))}
    held_out = set(parts.values()) - {"train"}
    if not held_out:
        raise LabelError("--keep-split found no val or test part in the names of folders, lists or label files")
    # A set published in two parts has to give up some training photos for the third.
    return parts if len(held_out) == 2 else {name: part for name, part in parts.items() if part != "train"}
