"""Photos that an earlier import brought already. Each must keep one set of labels."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np

from ricecount.datasets.notes import CREDIT_FILE, Note, read_notes, write_notes
from ricecount.detections import Array
from ricecount.digest import digest_of
from ricecount.errors import ImageError
from ricecount.images.photo import Photo
from ricecount.labels.folder import LabelledPhoto, label_file_of
from ricecount.labels.text import read_text

REPLACED = "replaced"  # the folder beside data/ that keeps what was replaced
THUMBNAIL_SIDE = 32
SAME_PICTURE = 0.15  # of a thumbnail's contrast: two encodings differ by less, and two pictures by about all of it


@dataclass(frozen=True)
class Earlier:
    photo: LabelledPhoto  # named by its path in data/
    note: Note


class EarlierImports:
    """Their files are read only if a new one has the same size or name, and then once."""

    def __init__(self, data: Path, leaving_out: Path) -> None:
        self.data, self._notes = data, read_notes(data)
        self._by_size: dict[int, list[Earlier]] = defaultdict(list)
        self._by_stem: dict[str, list[Earlier]] = defaultdict(list)
        self._by_digest, self._thumbnail = cache(self._digests_of_size), cache(_thumbnail_of)
        for name, note in self._notes.items():
            image = data / name
            if not image.is_relative_to(leaving_out) and image.is_file() and (labels := label_file_of(image)):
                earlier = Earlier(LabelledPhoto(name, image, labels), note)
                self._by_size[image.stat().st_size].append(earlier)
                self._by_stem[_original_stem(image)].append(earlier)

    def copies_of(self, image: Path, size: int, digest: str) -> list[Earlier]:
        """The same file under any name, or the same picture under the same name: some tools encode it anew."""
        same = self._by_digest(size).get(digest, [])
        namesakes = [each for each in self._by_stem.get(_original_stem(image), []) if each not in same]
        own = _thumbnail_of(image) if namesakes else None
        return same + [each for each in namesakes if _are_alike(own, self._thumbnail(each.photo.image))]

    def _digests_of_size(self, size: int) -> dict[str, list[Earlier]]:
        found = defaultdict(list)
        for earlier in self._by_size.get(size, []):
            found[digest_of(earlier.photo.image.read_bytes())].append(earlier)
        return found

    def credit_for(self, photos: Collection[LabelledPhoto]) -> str:
        files = sorted({self.data / PurePosixPath(photo.name).parts[0] / CREDIT_FILE for photo in photos})
        return "\n".join(dict.fromkeys(read_text(path).strip() for path in files if path.is_file()))

    def retire(self, replaced: Collection[LabelledPhoto]) -> Path:
        """Moves photos and their labels out of data/, and returns where to. Someone may have corrected them there."""
        (parent := self.data.parent / REPLACED).mkdir(exist_ok=True)
        (parent / ".gitignore").write_text("*\n")
        kept = Path(tempfile.mkdtemp(prefix=f"{date.today()}-", dir=parent))
        for path in sorted({path for photo in replaced for path in (photo.image, photo.labels)}):
            (place := kept / path.relative_to(self.data)).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, place)
        gone = {photo.name for photo in replaced}
        for folder in {PurePosixPath(name).parts[0] for name in gone}:
            own = {name: note for name, note in self._notes.items() if name.startswith(f"{folder}/")}
            write_notes(self.data / folder, {n.partition("/")[2]: note for n, note in own.items() if n not in gone})
            if own.keys() <= gone and not any(path.is_file() for path in (self.data / folder).glob("*/**/*")):
                shutil.copytree(self.data / folder, kept / folder, dirs_exist_ok=True)
                shutil.rmtree(self.data / folder)
        return kept


def _original_stem(image: Path) -> str:
    """Roboflow ends a name with another code in each download."""
    return image.stem.partition(".rf.")[0]


def _thumbnail_of(image: Path) -> Array | None:
    try:
        photo = Photo.open(image)
        return photo.pixels(THUMBNAIL_SIDE / max(photo.width, photo.height))
    except ImageError:
        return None


def _are_alike(a: Array | None, b: Array | None) -> bool:
    if a is None or b is None or a.shape != b.shape:
        return False
    return bool(np.abs(a.astype(int) - b).mean() < SAME_PICTURE * a.std(axis=(0, 1)).mean())
