"""Tiles of a flight to label. They are drawn as a calibration's squares are, and hold the model's boxes to correct."""

import tempfile
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from ricecount.calibration.cells import NO_PLOT, CountedPicture, grid_for, lay_cells
from ricecount.calibration.sampling import draw_cells
from ricecount.counting.counter import Counter
from ricecount.counting.ground import camera_of
from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.counting.result import Count, Failure
from ricecount.detections import Detections
from ricecount.errors import SettingError
from ricecount.images.find import short_names
from ricecount.images.origin import Box, Origin, cut_out, picture_id, tile_jpeg
from ricecount.images.windows import Window
from ricecount.labels.prelabels import Format, write_prelabels
from ricecount.trial.records import checksum

SIDE = 12  # typical panicles: such a tile holds about a hundred, and takes a few minutes to correct


def write_suggestions(
    out: Path, counter: Counter, photos: Sequence[Path], wanted: int, label_format: Format, scale: str, seed: int = 0
) -> tuple[int, list[Failure]]:
    """Returns the number of tiles written, and the pictures that could not be counted."""
    if out.exists():
        raise SettingError(f"{out} exists and may hold corrections: move it away, or choose another --out")
    results = list(counter.count_many(photos, scale))
    counted = {path: result for path, result in zip(photos, results, strict=True) if isinstance(result, Count)}
    ids = [picture_id(path.stat().st_size, checksum(path)) for path in counted]
    pictures = [CountedPicture(key, result, {NO_PLOT: None}) for key, result in zip(ids, counted.values(), strict=True)]
    side = SIDE * counter.geometry.typical_length
    cells = lay_cells(pictures, {p.areas[0]: grid_for(p.bounds[0].tolist(), side / p.result.scale) for p in pictures})
    free = ~cells.touching(ids, counter.trained_on)
    drawn = sorted(draw_cells(cells, free, wanted, np.random.default_rng(seed))[0]) if free.any() else []
    if counted and not drawn:
        raise SettingError(f"no ground is left in these pictures that {counter.model} was not trained on")
    paths, names, found = list(counted), short_names(photos), dict[Path, Detections]()
    with tempfile.TemporaryDirectory() as folder:
        for number, own in groupby(drawn, lambda index: cells.picture[index]):
            path, boxes = paths[number], [tuple(cells.boxes[index].tolist()) for index in own]
            _add_tiles(found, Path(folder, names[path]), counted[path], ids[number], boxes)
        if found:
            write_prelabels(out, found, label_format)
    return len(found), [result for result in results if isinstance(result, Failure)]


def _add_tiles(found: dict[Path, Detections], name: Path, result: Count, source: str, boxes: list[Box]) -> None:
    picture = Job.of(str(result.file), Options()).picture()
    name.parent.mkdir(parents=True, exist_ok=True)
    position = camera_of(picture).position
    for box, pixels in zip(boxes, cut_out(picture, boxes), strict=True):
        path = name.with_name(f"{name.stem}_x{box[0]}_y{box[1]}.jpg")
        path = path.with_name(f"{name.suffix[1:]}-{path.name}") if path in found else path
        origin = Origin(ricecount=1, picture=source, box=box, position=position)
        path.write_bytes(tile_jpeg(Image.fromarray(pixels), origin))
        found[path] = Window(box[0], box[1], *pixels.shape[1::-1]).labels_of(result.detections)
