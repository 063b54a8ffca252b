"""Which photos show the same ground, and so must stay in one part."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
from PIL import Image
from scipy.fft import dctn
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ricecount.detections import Array
from ricecount.images.camera import Position
from ricecount.images.origin import Origin
from ricecount.overlap import intersection, touching_pairs

Link = tuple[int, int]

BANDS = 12
SAME_PICTURE = 0.8  # correlation of two patterns; copies reach 0.99, and unrelated field photos stay below 0.4
EARTH_RADIUS = 6_371_000

_ROBOFLOW_COPY = re.compile(r"(_(jpe?g|png|tiff?|bmp|webp))?\.rf\..*", re.IGNORECASE)
_MARKED_PIECE = re.compile(
    r"([ _.-]+((tile|crop|patch|slice|aug|augmented|rot|rotated?|flip|flipped|[hv]flip|flip[hv]|mirror|blur|noise"
    r"|bright|brightness|contrast|copy)([ _-]?\d+){0,4}|(p\d+_)?[rx]\d+[_-]?[cy]\d+|row\d+[_-]?col\d+|\(\d\)))+$",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?<!\d)(20\d\d)-(\d\d)-(\d\d)(?!\d)")
_CAMERA_PIECE = re.compile(r"(.*(?:DJI|IMG|DSC)_\d{4})(?:[_-]\d+)*", re.IGNORECASE)
_GRID_PIECE = re.compile(r"(.+?)(?:(?:[_-]\d{1,5}){2}){1,2}")
_NUMBERED_PIECE = re.compile(r"(.*\d)(?<!\d{6})[_-]\d{1,4}")  # after a date, the number is a photo's


@dataclass(frozen=True)
class Traits:
    name: str
    digest: str
    pattern: Array
    position: Position | None = None
    group: str = ""  # the user's
    origin: Origin | None = None


def pattern_of(pixels: Array) -> Array:
    """A picture's middle frequencies, which survive resizing, recompression and changes of light."""
    thumbnail = Image.fromarray(pixels).convert("F").resize((32, 32), Image.Resampling.BICUBIC)
    pattern = dctn(np.asarray(thumbnail), norm="ortho")[:BANDS, :BANDS].copy()
    pattern[:3, :3] = 0  # vignetting and shade, which unrelated photos share
    strength = np.linalg.norm(pattern)
    return pattern / strength if strength > 8 else np.zeros_like(pattern)


def certain_links(photos: Sequence[Traits]) -> list[Link]:
    """Copies, and the user's groups."""
    stems = [PurePosixPath(photo.name).stem for photo in photos]
    originals = [_ROBOFLOW_COPY.sub("", stem) if ".rf." in stem else None for stem in stems]
    return [
        *_sharing(photo.digest for photo in photos),
        *_sharing(photo.group or None for photo in photos),
        *_sharing(originals),
        *_same_pictures(np.array([photo.pattern for photo in photos])),
    ]


def ground_links(photos: Sequence[Traits]) -> list[Link]:
    """Tiles that were cut from overlapping parts of one picture, or a tile and that picture."""
    by_picture, links = defaultdict(list), list[Link]()
    for index, photo in enumerate(photos):
        if photo.origin:
            by_picture[photo.origin.picture].append((index, *photo.origin.box))
    for table in map(np.array, by_picture.values()):
        a, b = (table[ends] for ends in touching_pairs(table[:, 1:]))
        overlap = intersection(a[:, 1:], b[:, 1:]) > 0
        links += zip(a[overlap, 0].tolist(), b[overlap, 0].tolist(), strict=True)
    return links


def likely_links(photos: Sequence[Traits]) -> list[Link]:
    """Tiles by their sources or names, and overlap by GPS. A photo that the user gave a group is left to that."""
    free = [index for index, photo in enumerate(photos) if not photo.group]
    sources = [_source_name(PurePosixPath(photos[index].name).stem) for index in free]
    pictures = (origin and origin.picture for origin in (photos[index].origin for index in free))
    links = [*_sharing(sources), *_sharing(pictures), *_overlapping([photos[i].position for i in free])]
    return [(free[a], free[b]) for a, b in links]


def groups_from(links: Iterable[Link], count: int) -> list[int]:
    a, b = np.array(list(links), int).reshape(-1, 2).T
    return list(connected_components(coo_array((np.ones(len(a)), (a, b)), (count, count)), directed=False)[1].tolist())


def _source_name(stem: str) -> str:
    stem = _DATE.sub(r"\1\2\3", _MARKED_PIECE.sub("", _ROBOFLOW_COPY.sub("", stem)))
    matches = (pattern.fullmatch(stem) for pattern in (_CAMERA_PIECE, _GRID_PIECE, _NUMBERED_PIECE))
    return next((found[1] for found in matches if found), stem)


def _sharing(keys: Iterable[Hashable]) -> list[Link]:
    first: dict[Hashable, int] = {}
    return [(first.setdefault(key, index), index) for index, key in enumerate(keys) if key is not None]


def _same_pictures(patterns: Array) -> list[Link]:
    """Also when flipped or turned: those only change the signs of a pattern, or transpose it."""
    textured = np.flatnonzero(patterns.any(axis=(1, 2)))
    if len(textured) < 2:
        return []
    patterns, (rows, columns) = patterns[textured], np.triu_indices(6)
    unturned = (np.abs(patterns) + np.abs(patterns).transpose(0, 2, 1))[:, rows, columns]
    _, nearest = KDTree(unturned).query(unturned, min(6, len(patterns)), eps=1)
    signs = np.array([np.ones(BANDS), (-1) ** np.arange(BANDS)], np.float32)
    links: list[Link] = []
    for others in nearest.T:
        views = (patterns[others], patterns[others].transpose(0, 2, 1))
        fit = np.max([(signs @ (patterns * view) @ signs.T).max(axis=(1, 2)) for view in views], axis=0)
        links += zip(textured[fit > SAME_PICTURE].tolist(), textured[others[fit > SAME_PICTURE]].tolist(), strict=True)
    return links


def _overlapping(positions: Sequence[Position | None]) -> list[Link]:
    # Tiles often keep their photo's EXIF, so each position is looked up once.
    places = {position: index for index, position in enumerate(positions) if position}
    if not places:
        return []
    north, east = np.radians([(place.latitude, place.longitude) for place in places]).T
    points = EARTH_RADIUS * np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    reach, photo = np.array([place.reach for place in places]), np.array(list(places.values()))
    a, b = KDTree(points).query_pairs(2 * reach.max(), output_type="ndarray").T
    near = np.linalg.norm(points[a] - points[b], axis=1) < reach[a] + reach[b]
    return [*_sharing(positions), *zip(photo[a[near]].tolist(), photo[b[near]].tolist(), strict=True)]
