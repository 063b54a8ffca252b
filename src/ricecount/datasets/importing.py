"""Copies labelled photos into a workspace's `data/`, as one folder with YOLO labels."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ricecount.cores import map_in_threads
from ricecount.datasets.notes import CREDIT_FILE, Note, write_notes
from ricecount.digest import digest_of
from ricecount.errors import ImageError, LabelError, SettingError, listing
from ricecount.labels.folder import places
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.prelabels import Prelabels
from ricecount.labels.sheet import read_column
from ricecount.labels.source import Format, SourcePhoto, read_source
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


def import_source(source: Path, data: Path, choices: Choices) -> Imported:
    """All is read and checked beside `data`, and then moved in at once."""
    name = choices.name or (source.resolve().name if source.is_dir() else source.stem)
    if name != Path(name).name or name.startswith(".") or name.lower() in ("images", "labels"):
        raise SettingError(f"{name!r} cannot name a folder in data/: choose another with --name")
    if data.resolve().is_relative_to(source.resolve()) or source.resolve().is_relative_to(data.resolve()):
        raise SettingError(f"{source} and {data} overlap: import from a folder outside data/")
    target = data / name
    if target.exists() and not choices.replace:
        raise SettingError(f"{target} exists: add --replace to import it again, or --name to keep both")
    with tempfile.TemporaryDirectory(prefix=".import-", dir=data.parent) as temporary:
        scratch = Path(temporary)
        imported = _stage(
            source if source.is_dir() else _unzip(source, scratch / "zip"), scratch / "new", target, choices
        )
        data.mkdir(exist_ok=True)
        if target.exists():
            target.rename(scratch / "old")
        (scratch / "new").rename(target)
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


def _stage(root: Path, folder: Path, target: Path, choices: Choices) -> Imported:
    source, prelabels = read_source(root, choices.classes, choices.format), Prelabels(root)
    index = PhotoIndex([photo.name for photo in source.photos] + source.unlabelled)
    groups = read_column(choices.groups, index, choices.column, GROUP_COLUMNS) if choices.groups else {}
    parts = _published_parts(root, source.photos, index) if choices.keep_split else {}
    stems = _stems(source.photos)

    def copy(entry: SourcePhoto) -> tuple[str, Note, int] | str:
        """The copy's name, its note and its number of boxes; or the faults."""
        try:
            photo, labels = entry.open()
        except (ImageError, LabelError) as error:
            return str(error)
        try:
            photo.verify()
        except ImageError as error:
            return f"{entry.name}: {error}"
        assert isinstance(photo.source, bytes)
        image, label_file = places(folder, stems[entry.name], entry.image.suffix)
        image.write_bytes(photo.source)
        write_labels(label_file, labels, photo.width, photo.height)
        checked = (
            choices.confirmed or entry.annotation.confirmed or not prelabels.unchanged(digest_of(photo.source), labels)
        )
        note = {
            "group": groups.get(entry.name, ("",))[0],
            "part": parts.get(entry.name, ""),
            "prelabelled": not checked,
        }
        return image.relative_to(folder).as_posix(), Note.model_validate(note), len(labels)

    results = list(map_in_threads(copy, source.photos))
    copies = [result for result in results if not isinstance(result, str)]
    faults = source.faults + [line for result in results if isinstance(result, str) for line in result.splitlines()]
    if faults and not (choices.skip_faulty and copies):
        advice = " Correct them, or add --skip-faulty to leave those photos out." if copies else ""
        raise LabelError(f"{listing(faults)}\nNothing was imported.{advice}")
    write_notes(folder, {name: note for name, note, _ in copies})
    if choices.credit:
        (folder / CREDIT_FILE).write_text(f"{choices.credit}\n", encoding="utf-8")
    return Imported(
        target,
        source.format,
        photos=len(copies),
        boxes=sum(boxes for _, _, boxes in copies),
        empty=sum(not boxes for _, _, boxes in copies),
        unlabelled=len(source.unlabelled),
        prelabelled=sum(note.prelabelled for _, note, _ in copies),
        skipped=faults,
    )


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
            lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
            parts |= {found[0]: listed[1].lower() for line in lines if (found := index.find(line.strip()))}
    held_out = set(parts.values()) - {"train"}
    if not held_out:
        raise LabelError("--keep-split found no val or test part in the names of folders, lists or label files")
    # A set published in two parts has to give up some training photos for the third.
    return parts if len(held_out) == 2 else {name: part for name, part in parts.items() if part != "train"}
