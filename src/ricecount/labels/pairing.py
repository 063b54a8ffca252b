"""Which photo a label file or a table row means. Tools and people write paths in many ways."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from ricecount.errors import LabelError
from ricecount.images.find import SUFFIXES


class PhotoIndex:
    def __init__(self, names: Iterable[str]) -> None:
        """`names` are the photos' paths within their folder."""
        self._by_stem: dict[str, list[tuple[str, PurePosixPath]]] = defaultdict(list)
        for name in names:
            path = _plain(name)
            self._by_stem[path.stem].append((name, path))

    def find(self, reference: str, written_in: str = "") -> tuple[str, float] | None:
        """The photo of that name whose folders fit best, and how well they fit.

        `reference` may lack its folders or its suffix. `written_in` is the path of the file that holds it.
        """
        path, holder = _plain(reference), _plain(written_in)
        candidates = self._by_stem.get(path.stem if path.suffix in SUFFIXES else path.name, [])

        def fit(photo: PurePosixPath) -> float:
            if path.suffix in SUFFIXES and photo in (path, holder.parent / path):
                return 1000 + (photo == holder.parent / path)
            folders, hints = set(photo.parent.parts), {*path.parent.parts, *holder.parent.parts}
            # COCO's `train2017/` belongs with `instances_train2017.json`.
            shared = sum(folder in hints or folder in holder.stem for folder in folders)
            return shared - (len(folders | hints) - shared) / 100 + (photo.suffix == path.suffix) / 1000

        ranked = sorted(((fit(photo), name) for name, photo in candidates), reverse=True)
        if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
            raise LabelError(f"{reference!r} could mean {ranked[1][1]} or {ranked[0][1]}")
        return (ranked[0][1], ranked[0][0]) if ranked else None


def _plain(name: str) -> PurePosixPath:
    """Windows ignores case and uses backslashes, and macOS stores accents apart from their letters."""
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())
