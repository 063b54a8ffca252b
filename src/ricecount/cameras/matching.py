"""Which camera belongs to which photo."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

import numpy as np

from ricecount.detections import Array
from ricecount.images.find import SUFFIXES

GPS_ERROR = 10  # metres, at the worst


def match_photos(cameras: Sequence[str], solved_at: Array, photos: Sequence[str], taken_at: Array) -> dict[int, int]:
    """For the number of each photo, that of its camera. Places are [N, 2] in metres, and NaN where unknown.

    Drones reuse names, so among namesakes the folders decide, then the suffix, then the place. A tie matches none.
    """
    named, own = [_plain(name) for name in cameras], [_plain(name) for name in photos]
    namesakes: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, paths in enumerate((own, named)):
        for number, path in enumerate(paths):
            namesakes[_stem(path)][side].append(number)

    def fit(photo: int, camera: int) -> tuple[int, bool, bool]:
        folders = zip(own[photo].parent.parts[::-1], named[camera].parent.parts[::-1], strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], folders)))
        is_near = bool(np.hypot(*(taken_at[photo] - solved_at[camera])) < GPS_ERROR)
        return shared, own[photo].suffix == named[camera].suffix, is_near

    matched = {}
    for some_photos, some_cameras in namesakes.values():
        fits = {(photo, camera): fit(photo, camera) for photo in some_photos for camera in some_cameras}
        for (photo, camera), good in fits.items():
            rivals = [(photo, other) for other in some_cameras] + [(other, camera) for other in some_photos]
            if all(fits[pair] < good for pair in rivals if pair != (photo, camera)):
                matched[photo] = camera
    return matched


def _plain(name: str) -> PurePosixPath:
    """OpenDroneMap replaces spaces."""
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/").replace(" ", "_"))


def _stem(path: PurePosixPath) -> str:
    return path.stem if path.suffix in (*SUFFIXES, ".dng") else path.name
