"""Which photo a label file or a table row means. Tools and people write paths in many ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath
from urllib.parse import unquote

from ricecount.errors import LabelError
from ricecount.images.find import SUFFIXES

Fit = tuple[int, ...]

PHOTO_FOLDERS = {"images", "jpegimages"}
# Label Studio names a photo by its URL, and puts a code or a task's number before its name. A date is no such code.
_URL_START = re.compile(r".*/data/(local-files/?\?d=|upload/(\d+/)?)|[a-z][a-z\d]+://[^/]*/", re.IGNORECASE)
_CODE = re.compile(r"(?!20\d{6})[0-9a-f]{8}(-|__)|\d{1,7}__")


class PhotoIndex:
    def __init__(self, names: Iterable[str]) -> None:
        """`names` are the photos' paths within their folder."""
        self._by_stem: dict[str, list[tuple[str, PurePosixPath]]] = defaultdict(list)
        self._by_upload: dict[str, list[tuple[str, PurePosixPath]]] = defaultdict(list)
        self._by_original: dict[str, list[tuple[str, PurePosixPath]]] = defaultdict(list)
        self._folders: set[str] = set()
        self.find = cache(self._find)
        for name in names:
            path = _plain(name)
            self._by_stem[path.stem].append((name, path))
            self._by_upload[_as_uploaded(path.stem)].append((name, path))
            if code := _CODE.match(path.stem):
                self._by_original[path.stem[code.end() :]].append((name, path))
            self._folders.update(path.parent.parts)

    def _find(self, reference: str, written_in: str = "") -> tuple[str, Fit] | None:
        """The photo of that name whose folders fit best, and how well they fit.

        `reference` may lack its folders or its suffix. `written_in` is the path of the file that holds it.
        """
        path, holder = _plain(reference), _plain(written_in)
        if found := self._best(reference, path, holder, self._by_stem.get(_stem(path), [])):
            return found[0], (True, *found[1])
        start = _URL_START.match(reference)
        path = _plain(unquote(reference[start.end() :].partition("?")[0] if start else reference))
        code = _CODE.match(stem := _stem(path))
        original = stem[code.end() :] if code else None
        for candidates in (
            self._by_stem.get(stem),
            self._by_original.get(stem),
            original and self._by_stem.get(original),
            original and self._by_upload.get(_as_uploaded(original)),
        ):
            if candidates and (found := self._best(reference, path, holder, candidates)):
                return found[0], (False, *found[1])
        return None

    def _best(
        self, reference: str, path: PurePosixPath, holder: PurePosixPath, candidates: list[tuple[str, PurePosixPath]]
    ) -> tuple[str, Fit] | None:
        hints = {*path.parent.parts, *holder.parent.parts} - PHOTO_FOLDERS
        words = set(re.split(r"[ _.-]", holder.stem))  # COCO's `train2017/` goes with `instances_train2017.json`
        beside = holder.parent / path.parent
        opposite = PurePosixPath(*("images" if part == "labels" else part for part in beside.parts))

        def fit(photo: PurePosixPath) -> Fit:
            folders = set(photo.parent.parts)
            is_there = photo.parent in (beside, opposite) or (photo == path and len(path.parts) > 1)
            return is_there, len(folders & (hints | words)), bool(folders & PHOTO_FOLDERS), photo.suffix == path.suffix

        def is_elsewhere(photo: PurePosixPath) -> bool:
            """Cameras reuse names, so `day1/DJI_0001` must never stand for `day2/DJI_0001`."""
            own = set(photo.parent.parts) - PHOTO_FOLDERS
            unmet, unasked = hints - own, own - hints - words
            return bool(unasked) and bool(unmet & self._folders or _unnumbered(unmet) & _unnumbered(unasked))

        ranked = sorted(((fit(photo), name) for name, photo in candidates if not is_elsewhere(photo)), reverse=True)
        if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
            raise LabelError(f"{reference!r} could mean {ranked[1][1]} or {ranked[0][1]}")
        return (ranked[0][1], ranked[0][0]) if ranked else None


def _plain(name: str) -> PurePosixPath:
    """Windows ignores case and uses backslashes, and macOS stores accents apart from their letters."""
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())


def _stem(path: PurePosixPath) -> str:
    return path.stem if path.suffix in SUFFIXES else path.name


def _as_uploaded(stem: str) -> str:
    """An upload's name has underscores for spaces, and no other signs."""
    return re.sub(r"[^-\w.]", "", stem.replace(" ", "_"))


def _unnumbered(folders: set[str]) -> set[str]:
    return {re.sub(r"\d+", "#", folder) for folder in folders}
