"""The files of a results folder, and the rules that keep one run from harming another's."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from ricecount.counting.result import Count
from ricecount.digest import digest_of
from ricecount.errors import SettingError
from ricecount.images.find import RESULTS_MARK, short_names
from ricecount.trial.records import FORMAT, Record, check_format, write_whole

COUNTS, RECORDS, OVERLAYS = "counts.csv", "boxes", "overlays"
PLOTS, POINTS, SUMMARY, MAPS, REPORT = "plots.csv", "photos.geojson", "summary.json", "maps", "report.html"
GEOPACKAGE, DENSITY_MAP = ".gpkg", ".density.tif"  # what follows a mosaic's name in `maps`
CALIBRATION = "calibration"
RUN = ".ricecount-run"  # the last run's pictures and plots, from which calibrating writes the tables again
LOCK, UNFINISHED = ".ricecount-lock", ".ricecount-unfinished"
LONGEST_NAME = 242  # bytes: with the longest ending, the 255 that file systems allow


class Index(BaseModel):
    settings: dict[str, Any] = {}  # of the last run
    sources: dict[str, str] = {}  # for each stored name, where its picture was
    also: list[str] = []  # the outputs that are ricecount's, beyond those of every run
    folder: str | None = None  # where the results were


@dataclass(frozen=True)
class Folder:
    root: Path

    def record(self, name: str) -> Path:
        return self.root / RECORDS / f"{name}.json"

    def overlay(self, name: str) -> Path:
        return self.root / OVERLAYS / f"{name}.jpg"

    @property
    def calibration(self) -> Path:
        return self.root / CALIBRATION

    def source(self, name: str, record: Record) -> Path:
        """Where the picture of a record is now."""
        index = self._index() or Index()
        for path in map(Path, [*self._places(index, name), str(record.result.file)]):
            if record.is_of(path):
                return path
        where = index.sources.get(name) or record.result.file
        raise SettingError(f"{where} has moved or changed: run `ricecount count` on its new place, with the same --out")

    def stored_counts(self) -> Iterator[Count]:
        index = self._index()
        if index is None:
            raise SettingError(f"{self.root} holds no results")
        records = (Record.read(self.record(name)) for name in sorted(index.sources))
        return (record.result for record in records if record)

    @contextmanager
    def claimed(self, settings: dict[str, Any], pictures: Mapping[str, Path], also: Iterable[str]) -> Iterator[Path]:
        """Holds the folder for one run, and yields a place for its derived files.

        At the end they replace the last run's. `also` are the names of the outputs that not every run has.
        """
        self.root.mkdir(parents=True, exist_ok=True)
        with self.held():
            index = self._claim(settings, pictures, set(also))
            with self.scratch() as unfinished:
                yield unfinished
                self._publish(unfinished, index)

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            lock = FileLock(self.root / LOCK).acquire(blocking=False)
        except Timeout:
            raise SettingError(
                f"another run is writing into {self.root}: wait for it, or choose another --out"
            ) from None
        with lock:
            yield

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty place on the same disk, for whoever holds the folder."""
        shutil.rmtree(unfinished := self.root / UNFINISHED, ignore_errors=True)
        unfinished.mkdir()
        try:
            yield unfinished
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)

    @property
    def _index_file(self) -> Path:
        return self.root / RECORDS / RESULTS_MARK

    def _index(self) -> Index | None:
        if not self._index_file.exists():
            return None
        try:
            index = Index.model_validate(json.loads(self._index_file.read_bytes()))
        except ValueError:  # the records tell what was counted, though not from where
            records = self.root / RECORDS
            names = (path.relative_to(records).as_posix().removesuffix(".json") for path in records.rglob("*.json"))
            return Index(sources=dict.fromkeys(names, ""), also=[PLOTS, POINTS, SUMMARY, MAPS, REPORT])
        check_format(index.settings)
        return index

    def _claim(self, settings: dict[str, Any], pictures: Mapping[str, Path], also: set[str]) -> Index:
        """Refuses a run that would overwrite other work, or sit beside results of other settings."""
        earlier, always = self._index(), {COUNTS, RECORDS, OVERLAYS}
        ours = always | set(earlier.also) if earlier else set()
        # A run that was killed while it wrote the index has left nothing else.
        is_begun = (self.root / RECORDS).is_dir() and not any((self.root / RECORDS).glob("[!.]*"))
        for name in sorted((always | also) - ours - ({RECORDS} if is_begun else set())):
            if (self.root / name).exists():
                raise SettingError(f"{self.root / name} exists, and ricecount did not write it: choose another --out")
        earlier, present = earlier or Index(), {name: path for name, path in pictures.items() if path.is_file()}
        if other := self._other_work(earlier, settings, present):
            where = earlier.sources[other] or other
            raise SettingError(f"{self.root} holds another run's results, for {where}: choose another --out")
        index = Index(
            settings={"format": FORMAT} | settings,
            sources=earlier.sources | {name: os.path.realpath(path) for name, path in present.items()},
            also=sorted((ours | also) - always),
            folder=os.path.realpath(self.root),
        )
        self._save(index)
        write_whole(self.root / OVERLAYS / RESULTS_MARK, b"")  # so that overlays are never counted as photos
        return index

    def _other_work(self, earlier: Index, settings: dict[str, Any], pictures: Mapping[str, Path]) -> str | None:
        """The name of a record that is in this run's way."""

        def is_replaced(name: str) -> bool:
            record = Record.read(self.record(name))
            return record is not None and not record.is_of(pictures[name])

        def is_in_place(name: str) -> bool:
            return os.path.realpath(pictures[name]) in self._places(earlier, name)

        again = [name for name in earlier.sources if name in pictures]
        # One changed file was edited. Where all have changed, another flight has taken the folder's name.
        if len(again) > 1 and all(map(is_replaced, again)):
            return again[0]
        suspects = [name for name in again if not is_in_place(name) and is_replaced(name)]
        if earlier.settings | {"format": FORMAT} != settings | {"format": FORMAT}:
            suspects += [name for name in earlier.sources if name not in pictures and self.record(name).exists()]
        return next(iter(suspects), None)

    def _places(self, index: Index, name: str) -> list[str]:
        """Where a picture was, and where it is if it has moved with the results."""
        then = index.sources.get(name, "")
        with suppress(ValueError):  # on Windows, there is no way from one drive to another
            if then and index.folder:
                return [then, os.path.realpath(self.root / os.path.relpath(then, index.folder))]
        return [then]

    def _publish(self, unfinished: Path, index: Index) -> None:
        """All old files go before a new one comes, so that a kill cannot leave some of each."""
        old = [self.root / name for name in (COUNTS, PLOTS, POINTS, SUMMARY, REPORT) if name in (COUNTS, *index.also)]
        old.insert(0, self.root / RUN)
        if MAPS in index.also:  # users keep their GIS projects there too
            old += [self.root / MAPS / f"{name}{end}" for name in index.sources for end in (GEOPACKAGE, DENSITY_MAP)]
        for path in old:
            path.unlink(missing_ok=True)
        written = {path.name for path in unfinished.iterdir()} | ({MAPS} & set(index.also))
        for path in [path for path in unfinished.rglob("*") if path.is_file()]:
            target = self.root / path.relative_to(unfinished)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
        self._save(index.model_copy(update={"also": sorted(written - {COUNTS, RUN})}))

    def _save(self, index: Index) -> None:
        write_whole(self._index_file, json.dumps(index.model_dump()).encode())


def stored_names(pictures: Sequence[Path]) -> list[str]:
    """Each picture's name in the folder. One that leaves no room for an ending is shortened."""

    def fitting(name: Path) -> Path:
        encoded = os.fsencode(name.name)
        if len(encoded) <= LONGEST_NAME:
            return name
        return name.with_name(f"{encoded[:200].decode(errors='ignore')}-{digest_of(encoded)}{name.suffix}")

    return [fitting(name).as_posix() for name in short_names(pictures).values()]
