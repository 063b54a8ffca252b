"""The folder that `count --out` writes. It is also the record from which a stopped run goes on."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ricecount.cores import map_in_threads
from ricecount.counting.counter import Count, Counter, Failure, photos_in_flight
from ricecount.detections import Detections
from ricecount.errors import SettingError
from ricecount.images.find import RESULTS_MARK, short_names
from ricecount.images.photo import Photo
from ricecount.labels import prelabels
from ricecount.results.overlay import overlay_jpeg
from ricecount.results.table import spreadsheet

FORMAT = 1
COLUMNS = ("file", "count", "width", "height", "scale", "area_m2", "per_m2", "model", "error")


def count_into(
    folder: Path, counter: Counter, photos: Sequence[Path], scale: float | str, min_score: float | None, overlays: bool
) -> Iterator[Count | Failure]:
    """Like `Counter.count_many`, and stores the results. A photo is skipped if it and the settings are unchanged."""
    factor, thresholds = counter.settle(scale, min_score)
    settings = {"format": FORMAT, "model": counter.model, "scale": factor, "min_score": thresholds.score}
    names = short_names(photos)
    _claim(folder, settings, {name.as_posix(): str(photo.resolve()) for photo, name in names.items()})

    def count(photo: Path) -> Count | Failure:
        name = names[photo]
        record, overlay = folder / "boxes" / f"{name}.json", folder / "overlays" / f"{name}.jpg"
        made_from = settings | _identity(photo)
        if (overlay.exists() or not overlays) and (earlier := _recall(record, photo, made_from)):
            return earlier
        record.unlink(missing_ok=True)
        overlay.unlink(missing_ok=True)
        result = counter.try_count(photo, scale, min_score)
        if isinstance(result, Count):
            if overlays:
                _write_whole(overlay, overlay_jpeg(Photo.open(photo), result))
            _write_whole(record, json.dumps(result.to_dict() | {"made_from": made_from}).encode())
        return result

    with spreadsheet(folder / "counts.csv", COLUMNS) as add_row:
        for result in map_in_threads(count, photos, photos_in_flight()):
            add_row(counter.model if column == "model" else getattr(result, column, None) for column in COLUMNS)
            yield result


def with_prelabels(
    results: Iterable[Count | Failure], folder: Path, label_format: prelabels.Format
) -> Iterator[Count | Failure]:
    """Passes the results on, and then writes them as labels."""
    target, found = folder / "prelabels", {}
    if target.exists():
        raise SettingError(f"{target} exists and may hold corrections: move it away, or choose another --out")
    for result in results:
        if isinstance(result, Count):
            found[Path(str(result.file))] = result.detections
        yield result
    if found:
        prelabels.write_prelabels(target, found, label_format)


def _claim(folder: Path, settings: dict[str, Any], sources: dict[str, str]) -> None:
    """Refuses a folder in which this run would overwrite other work, or sit beside results of other settings."""
    mark = folder / "boxes" / RESULTS_MARK
    earlier = json.loads(mark.read_bytes()) if mark.exists() else {"settings": settings, "sources": {}}
    obstacles = [name for name in ("counts.csv", "boxes", "overlays") if (folder / name).exists() and not mark.exists()]
    if obstacles:
        raise SettingError(f"{folder / obstacles[0]} exists, and ricecount did not write it: choose another --out")
    for name, source in earlier["sources"].items():
        is_replaced = name in sources and sources[name] != source and Path(source).exists()
        is_left_behind = name not in sources and earlier["settings"] != settings
        if is_replaced or is_left_behind:
            raise SettingError(f"{folder} holds another run's results, for {source}: choose another --out")
    _write_whole(mark, json.dumps({"settings": settings, "sources": earlier["sources"] | sources}).encode())
    _write_whole(folder / "overlays" / RESULTS_MARK, b"")  # so that overlays are never counted as photos


def _identity(photo: Path) -> dict[str, int]:
    if not photo.is_file():
        return {}
    status = photo.stat()
    return {"bytes": status.st_size, "modified_ns": status.st_mtime_ns}


def _recall(record: Path, photo: Path, made_from: dict[str, Any]) -> Count | None:
    if not record.exists():
        return None
    stored = json.loads(record.read_bytes())
    if stored.get("made_from") != made_from:
        return None
    found = Detections(np.array(stored["boxes"]).reshape(-1, 4), np.array(stored["scores"]))
    return Count(str(photo), stored["width"], stored["height"], found, stored["scale"], stored["model"])


def _write_whole(path: Path, data: bytes) -> None:
    """A kill leaves the whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(data)
    partial.replace(path)
