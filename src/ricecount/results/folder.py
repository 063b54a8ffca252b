"""The folder that `count --out` writes. It is also the record from which a stopped run goes on."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ricecount.cores import Spread
from ricecount.counting.counter import Counter
from ricecount.counting.jobs import Job, for_each
from ricecount.counting.result import Count, Failure
from ricecount.detections import Detections
from ricecount.errors import SettingError
from ricecount.fields.rows import flag_cell
from ricecount.images.find import RESULTS_MARK, short_names, side_files
from ricecount.images.photo import MAX_PIXELS
from ricecount.labels import prelabels
from ricecount.results.overlay import Style, overlay_jpeg
from ricecount.results.table import spreadsheet

FORMAT = 1
COLUMNS = (
    *("file", "count", "width", "height", "scale", "area_m2", "per_m2", "model", "error"),
    *("latitude", "longitude", "note", "flags"),
)


@dataclass(frozen=True, eq=False)
class _StoredJob(Job):
    record: Path
    overlay: Path
    style: Style | None  # None: no overlay is wanted
    made_from: dict[str, Any]


def count_into(
    folder: Path, counter: Counter, jobs: Sequence[Job], style: Style | None, spread: Spread, also: Iterable[str] = ()
) -> Iterator[Count | Failure]:
    """Counts files and stores the results. A file is skipped if it and the settings are unchanged.

    `style` is that of the overlays, if any are wanted. `also` are the names of what the caller will add to the folder.
    """
    folder, names = folder.absolute(), short_names(Path(str(job.name)) for job in jobs)
    _claim(folder, _settings(counter, jobs[0]), {name.as_posix(): str(p.resolve()) for p, name in names.items()}, also)
    stored = (
        _StoredJob(
            job.name,
            job.source,
            job.options,
            folder / "boxes" / f"{name}.json",
            folder / "overlays" / f"{name}.jpg",
            style,
            _settings(counter, job) | _identity(photo, side_files(photo) if job.mosaic else []),
        )
        for job, (photo, name) in zip(jobs, names.items(), strict=True)
    )
    with spreadsheet(folder / "counts.csv", COLUMNS) as add_row:
        for result in for_each(partial(_count_and_store, counter), stored, spread):
            cells = {column: getattr(result, column, None) for column in COLUMNS}
            add_row((cells | {"model": counter.model, "flags": flag_cell(cells["flags"])}).values())
            yield result


def _count_and_store(counter: Counter, job: _StoredJob, spread: Spread) -> Count | Failure:
    def style_for(result: Count) -> Style | None:
        """On a larger mosaic, single panicles could not be seen."""
        return job.style if result.width * result.height <= MAX_PIXELS else None

    earlier, drawn = _recall(job)
    if earlier and style_for(earlier) in (None, drawn):
        return earlier
    if not earlier:
        job.record.unlink(missing_ok=True)
    job.overlay.unlink(missing_ok=True)
    result = earlier or counter.attempt(job, spread)
    if isinstance(result, Count):
        # The record goes first, so that a kill cannot leave an overlay of another style than it names.
        style, gaps = style_for(result), {} if result.gaps is None else {"gaps": result.gaps}
        record = result.to_dict() | gaps | {"overlay": style, "made_from": job.made_from}
        write_whole(job.record, json.dumps(record).encode())
        if style:
            write_whole(job.overlay, overlay_jpeg(job.picture(), result, style))
    return result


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


def _settings(counter: Counter, job: Job) -> dict[str, Any]:
    given = job.options.model_dump(mode="json", exclude_none=True)
    score = counter.thresholds_from(job.options.min_score).score
    return {"format": FORMAT, "model": counter.model} | given | {"min_score": score}


def _claim(folder: Path, settings: dict[str, Any], sources: dict[str, str], also: Iterable[str]) -> None:
    """Refuses a folder in which this run would overwrite other work, or sit beside results of other settings."""
    mark, basics = folder / "boxes" / RESULTS_MARK, {"counts.csv", "boxes", "overlays"}
    earlier = json.loads(mark.read_bytes()) if mark.exists() else {"settings": settings, "sources": {}}
    ours = basics | set(earlier.get("also", [])) if mark.exists() else set()
    if obstacles := sorted(name for name in (basics | set(also)) - ours if (folder / name).exists()):
        raise SettingError(f"{folder / obstacles[0]} exists, and ricecount did not write it: choose another --out")
    for name, source in earlier["sources"].items():
        is_replaced = name in sources and sources[name] != source and Path(source).exists()
        is_left_behind = name not in sources and earlier["settings"] != settings
        if is_replaced or is_left_behind:
            raise SettingError(f"{folder} holds another run's results, for {source}: choose another --out")
    claim = {"settings": settings, "sources": earlier["sources"] | sources, "also": sorted((ours | set(also)) - basics)}
    write_whole(mark, json.dumps(claim).encode())
    write_whole(folder / "overlays" / RESULTS_MARK, b"")  # so that overlays are never counted as photos


def _identity(photo: Path, beside: list[Path]) -> dict[str, int]:
    if not photo.is_file():
        return {}
    status = photo.stat()
    others = {path.name: path.stat().st_mtime_ns for path in beside}
    return {"bytes": status.st_size, "modified_ns": status.st_mtime_ns} | others


def _recall(job: _StoredJob) -> tuple[Count | None, Style | None]:
    """The stored count, if it still holds, and the style of its overlay."""
    if not job.record.exists():
        return None, None
    stored = json.loads(job.record.read_bytes())
    if stored.pop("made_from", None) != job.made_from:
        return None, None
    del stored["count"]
    drawn = stored.pop("overlay", None)
    found = Detections(np.array(stored.pop("boxes")).reshape(-1, 4), np.array(stored.pop("scores")))
    return Count(**stored | {"file": job.name}, detections=found), drawn if job.overlay.exists() else None


def write_whole(path: Path, data: bytes) -> None:
    """A kill leaves the whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.partial")
    unfinished.write_bytes(data)
    unfinished.replace(path)
