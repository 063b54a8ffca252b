"""One picture's stored count and overlay, and whether they still hold."""

import json
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ricecount.cores import Spread
from ricecount.counting.counter import Counter
from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.counting.result import Count, Failure, Part
from ricecount.detections import Detections
from ricecount.digest import code_digest, digest_of
from ricecount.errors import SettingError
from ricecount.images.find import side_files
from ricecount.images.origin import picture_id
from ricecount.images.photo import MAX_PIXELS
from ricecount.results.overlay import Style, overlay_jpeg

FORMAT = 2
COUNTING_CODE = ("counting/*.py", "images/*.py", "runtimes/*.py", "detections.py", "overlap.py")
OF_THE_FILE = ("bytes", "modified_ns", "crc32")  # keys of `made_from`


@dataclass(frozen=True)
class Record:
    result: Count
    made_from: dict[str, Any]
    overlay: Style | None

    @classmethod
    def read(cls, path: Path) -> Record | None:
        """None if it is missing or damaged, as after a power cut."""
        try:
            return cls.parse(path.read_bytes())
        except OSError, ValueError, LookupError, TypeError, AttributeError:
            return None

    @classmethod
    def parse(cls, data: bytes) -> Record:
        stored = json.loads(data)
        check_format(stored["made_from"])
        made_from, overlay, count = stored.pop("made_from"), stored.pop("overlay", None), stored.pop("count")
        boxes, scores = np.array(stored.pop("boxes"), float), np.array(stored.pop("scores"), float)
        found = Detections(boxes.reshape(count, 4), scores.reshape(count))
        parts = [Part(**cells) for cells in stored.pop("parts", ())] or None
        return cls(Count(**stored, detections=found, parts=parts), made_from, overlay)

    def encode(self) -> bytes:
        more = {name: value for name in ("gaps", "beside") if (value := getattr(self.result, name))}
        more |= {"parts": list(map(vars, parts))} if (parts := self.result.parts) else {}
        return json.dumps(
            self.result.to_dict() | more | {"overlay": self.overlay, "made_from": self.made_from}
        ).encode()

    @property
    def picture_id(self) -> str:
        return picture_id(self.made_from["bytes"], self.made_from["crc32"])

    def is_of(self, picture: Path) -> bool:
        """Whether the file has the content that was counted, wherever it has been moved or copied."""
        try:
            status, then = picture.stat(), self.made_from
            if status.st_size != then.get("bytes"):
                return False
            if status.st_mtime_ns == then.get("modified_ns"):
                return True
            # Format 1 has no checksum, but two compressed pictures hardly ever have one size.
            is_compressed = status.st_size < 3 * self.result.width * self.result.height
            return checksum(picture) == then["crc32"] if "crc32" in then else is_compressed
        except OSError:
            return False


@dataclass(frozen=True, eq=False)
class StoredJob(Job):
    source: Path
    record: Path
    overlay: Path
    style: Style | None  # None: no overlay is wanted
    is_mosaic: bool = field()  # as it was found for the run's inputs
    may_be_absent: bool  # it is of an earlier flight
    may_have_more: bool = False  # a stored count serves that has further parts than the job's

    def is_met_by(self, result: Count) -> bool:
        stored = {part.outline for part in result.parts or ()}
        return stored >= self.parts.keys() if self.may_have_more else stored == self.parts.keys()


def settings_of(counter: Counter, options: Options) -> dict[str, Any]:
    """What the user chose."""
    given = options.model_dump(mode="json", exclude_none=True)
    return {"model": counter.model} | given | {"min_score": counter.thresholds_from(options.min_score).score}


def check_format(stored: dict[str, Any]) -> None:
    if stored.get("format", FORMAT) > FORMAT:
        raise SettingError(f"the results have format {stored['format']}, and {FORMAT} is known: upgrade ricecount")


def count_and_store(counter: Counter, job: StoredJob, spread: Spread) -> Count | Failure:
    """A stored count is used again if the file and all that made it are unchanged."""
    method, record = _method(counter, job), Record.read(job.record)
    if not job.source.is_file():
        if record and job.may_be_absent:
            return replace(record.result, file=job.name)
        return counter.attempt(job, spread)  # which names the cause; the record outlives its picture
    if record and {key: value for key, value in record.made_from.items() if key not in OF_THE_FILE} != method:
        record = None
    is_stored = record is not None and job.is_met_by(record.result) and record.is_of(job.source)
    if not (record and is_stored):
        identity, result = _identity(job.source), counter.attempt(job, spread)
        job.overlay.unlink(missing_ok=True)
        if isinstance(result, Failure):
            job.record.unlink(missing_ok=True)
            return result
        record = Record(result, method | identity, None)
    result = replace(record.result, file=job.name)
    # On a larger mosaic, single panicles could not be seen.
    style = job.style if result.width * result.height <= MAX_PIXELS else None
    is_drawn = style is None or (style == record.overlay and job.overlay.is_file() and job.overlay.stat().st_size > 0)
    if not is_drawn:
        job.overlay.unlink(missing_ok=True)  # first, so that a kill leaves no overlay of another style than is named
    if not (is_stored and record.result.file == job.name and style in (None, record.overlay)):
        write_whole(job.record, data := replace(record, result=result, overlay=style or record.overlay).encode())
        result = Record.parse(data).result  # rounded as it is stored, so that a resumed run gives what a whole one does
    if style and not is_drawn:
        write_whole(job.overlay, overlay_jpeg(job.picture(), result, style))
    return result


def checksum(path: Path) -> int:
    """CRC-32 tells files apart that nobody made alike on purpose, and costs little beside reading them."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            crc = zlib.crc32(block, crc)
    return crc


def write_whole(path: Path, data: bytes) -> None:
    """A kill leaves the whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{digest_of(bytes(path))}.partial")
    unfinished.write_bytes(data)
    unfinished.replace(path)


def _method(counter: Counter, job: StoredJob) -> dict[str, Any]:
    """Beside the settings, all else that can change a count. Runtimes differ in their precision."""
    method: dict[str, Any] = {
        "format": FORMAT,
        "code": code_digest(*COUNTING_CODE),
        "runtime": type(counter.runtime).__name__,
    }
    if job.is_mosaic:
        method["mosaic"] = {path.name: checksum(path) for path in side_files(job.source)}
    return method | settings_of(counter, job.options)


def _identity(picture: Path) -> dict[str, int]:
    with suppress(OSError):  # counting will report it
        status = picture.stat()
        return {"bytes": status.st_size, "modified_ns": status.st_mtime_ns, "crc32": checksum(picture)}
    return {}
