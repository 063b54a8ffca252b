"""Which files in a folder are the user's."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ricecount.errors import ImageError

TIFF_SUFFIXES = (".tif", ".tiff")
SUFFIXES = {".jpg", ".jpeg", ".mpo", ".png", *TIFF_SUFFIXES, ".webp", ".bmp", ".heic", ".heif"}
RESULTS_MARK = ".ricecount-results"  # a folder that holds this file was written by `count --out`
PRELABELS_RECORD = "prelabels.record"  # and one with this holds copies of photos, for a person to label
_SYSTEM_PREFIXES = (".", "lost+found", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def find_files(folder: Path, with_prelabels: bool = True) -> list[Path]:
    """Files at any depth, sorted. Hidden files, system files and our own results are passed over."""

    def refuse(error: OSError) -> None:
        raise error  # a folder that cannot be listed must not pass for an empty one

    def wanted(parent: str, name: str) -> bool:
        marks = [RESULTS_MARK] if with_prelabels else [RESULTS_MARK, PRELABELS_RECORD]
        return not name.startswith(_SYSTEM_PREFIXES) and not any(Path(parent, name, mark).exists() for mark in marks)

    found, seen = [], set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else sorted(name for name in folders if wanted(parent, name))
        found += [Path(parent, name) for name in files if real not in seen and not name.startswith(_SYSTEM_PREFIXES)]
        seen.add(real)
    return sorted(found, key=str)


def find_photos(folder: Path) -> list[Path]:
    return [path for path in find_files(folder, with_prelabels=False) if path.suffix.lower() in SUFFIXES]


def gather_photos(paths: Iterable[Path]) -> list[Path]:
    """The photos in folders, and other paths as they are. A photo that is named twice is listed once."""
    photos: dict[Path, Path] = {}
    for path in paths:
        found = find_photos(path) if path.is_dir() else [path]
        if not found:
            raise ImageError(f"{path} holds no photos ({', '.join(sorted(SUFFIXES))})")
        for photo in found:
            photos.setdefault(place_of(photo), photo)
    return list(photos.values())


def side_files(picture: Path) -> list[Path]:
    """The files beside a picture that hold its georeference: a world file, a CRS, or GDAL's own."""
    kind = picture.suffix.lower()
    endings = (f"{kind[:2]}{kind[-1:]}w", f"{kind}w", ".wld", ".prj")
    stem = picture.stem
    names = [stem + case(ending) for ending in endings for case in (str.lower, str.upper)]
    folder = str(picture).removesuffix(picture.name)  # as text, which is several times faster for a season's photos
    return [Path(path) for name in (*names, f"{picture.name}.aux.xml") if os.path.isfile(path := folder + name)]  # noqa: PTH113 - it never raises


def short_names(photos: Iterable[Path]) -> dict[Path, Path]:
    """Each photo's path below the folder that all share, so that equal names in two folders stay apart."""
    places = {photo: place_of(photo) for photo in photos}
    if len({place.drive.lower() for place in places.values()}) > 1:  # no folder is shared, so names start at the drive
        return {photo: Path(*re.findall(r"[\w-]+", place.drive), *place.parts[1:]) for photo, place in places.items()}
    root = os.path.commonpath([place.parent for place in places.values()])
    return {photo: place.relative_to(root) for photo, place in places.items()}


def place_of(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - resolving would take a link's name from it
