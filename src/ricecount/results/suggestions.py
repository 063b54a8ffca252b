"""The tiles of a flight that are most worth labelling: the model is in doubt there, and they differ from each other."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from pathlib import Path

import numpy as np

from ricecount.cores import map_in_threads, photos_in_flight
from ricecount.counting.counter import Counter
from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.counting.result import Failure
from ricecount.detections import Array, Detections
from ricecount.errors import SettingError
from ricecount.images.find import short_names
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.images.windows import BLANK, Window
from ricecount.labels.prelabels import Format, write_prelabels

SIDE = 12  # typical panicles: such a tile holds about a hundred, and takes a few minutes to correct
FAINTEST = 0.03  # on an unfamiliar crop, a model gives panicles scores as low as this
PREVIEW = 1 / 8  # of the working scale


@dataclass(frozen=True)
class _Tile:
    job: Job
    window: Window
    labels: Detections
    doubt: float
    looks: Array


def write_suggestions(
    out: Path, counter: Counter, photos: Sequence[Path], wanted: int, label_format: Format, scale: str
) -> tuple[int, list[Failure]]:
    """Returns the number of tiles written, and the pictures that could not be counted."""
    if out.exists():
        raise SettingError(f"{out} exists and may hold corrections: move it away, or choose another --out")
    options = Options.of(scale=scale, min_score=min(FAINTEST, counter.thresholds.score))
    jobs = [Job.of(photo, options) for photo in photos]
    surveyed = list(map_in_threads(lambda job: _tiles_of(counter, job), jobs, photos_in_flight()))
    tiles = [tile for some in surveyed if not isinstance(some, Failure) for tile in some]
    if tiles:
        chosen = choose(np.array([tile.doubt for tile in tiles]), np.array([tile.looks for tile in tiles]), wanted)
        _write(out, [tiles[index] for index in sorted(chosen)], short_names(photos), label_format)
    return min(len(tiles), wanted), [some for some in surveyed if isinstance(some, Failure)]


def choose(doubts: Array, looks: Array, wanted: int) -> list[int]:
    """Each next tile has the greatest product of doubt and distance from those before it."""
    looks = looks / (looks.std(axis=0) + 1e-6)
    distances, chosen = np.full(len(looks), np.sqrt(2 * looks.shape[1])), list[int]()
    for _ in range(min(wanted, len(looks))):
        worth = (doubts + 1e-3) * (distances + 1e-3)
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        distances = np.minimum(distances, np.linalg.norm(looks - looks[chosen[-1]], axis=1))
    return chosen


def _tiles_of(counter: Counter, job: Job) -> list[_Tile] | Failure:
    result = counter.attempt(job)
    if isinstance(result, Failure):
        return result
    side, threshold, tiles = SIDE * counter.geometry.typical_length / result.scale, counter.thresholds.score, []
    zoom = min(result.scale * PREVIEW, 1)
    preview = job.picture().pixels(zoom)
    across, down = (np.linspace(0, n, max(round(n / side), 1) + 1, dtype=int) for n in (result.width, result.height))
    for (top, bottom), (left, right) in product(pairwise(down.tolist()), pairwise(across.tolist())):
        window = Window(left, top, right - left, bottom - top)
        small = preview[int(top * zoom) : int(bottom * zoom) + 1, int(left * zoom) : int(right * zoom) + 1]
        found = window.labels_of(result.detections)
        # Greatest for a score at the threshold, and nothing for a sure one either way.
        doubt = np.minimum(found.scores / threshold, (1 - found.scores) / (1 - threshold)).sum()
        labels = found.above(threshold)
        looks = np.r_[small.mean((0, 1)), small.std((0, 1)), len(labels)]
        tiles.append(_Tile(job, window, labels, float(doubt * (small != BLANK).any(axis=2).mean()), looks))
    return tiles


def _write(out: Path, tiles: Sequence[_Tile], names: dict[Path, Path], label_format: Format) -> None:
    with tempfile.TemporaryDirectory() as folder:
        found: dict[Path, Detections] = {}
        for job, some in groupby(tiles, lambda tile: tile.job):
            picture, name = job.picture(), Path(folder, names[Path(str(job.name))])
            name.parent.mkdir(parents=True, exist_ok=True)
            pixels = picture.pixels(1) if isinstance(picture, Photo) else None
            for tile in some:
                # By this ending, the tiles of one photo stay in one part of the split.
                path = name.with_name(f"{name.stem}_x{tile.window.x}_y{tile.window.y}.jpg")
                path = path.with_name(f"{name.suffix[1:]}-{path.name}") if path in found else path
                cut = picture.patch(tile.window, 1) if pixels is None else pixels[tile.window.slices]
                path.write_bytes(encode_jpeg(cut, 98))
                found[path] = tile.labels
        write_prelabels(out, found, label_format)
