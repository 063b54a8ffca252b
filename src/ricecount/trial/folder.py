"""The files of a results folder, and the rules that keep one run from harming another's."""

import json
import os
import shutil
from collections import defaultdict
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
SEASON, VARIETIES, TIDY, BREEDBASE = "season.csv", "varieties.csv", "tidy.csv", "breedbase.csv"
DERIVED = (PLOTS, POINTS, SUMMARY, REPORT, SEASON, VARIETIES, TIDY, BREEDBASE)  # files that not every run has
GEOPACKAGE, DENSITY_MAP = ".gpkg", ".density.tif"  # what follows a mosaic's name in `maps`
CALIBRATION = "calibration"
RUN = ".ricecount-run"  # the last run's pictures and plots, from which calibrating writes the tables again
FIGURES = ".ricecount-figures"  # and what its report shows of them
VIEWS = ".ricecount-views"  # a record of each flight whose own photos were counted by plot
LOCK, UNFINISHED = ".ricecount-lock", ".ricecount-unfinished"
LONGEST_NAME = 242  # bytes: with the longest ending, the 255 that file systems allow


class Index(BaseModel):
    settings: dict[str, Any] = {}  # of the last run
    sources: dict[str, str] = {}  # for each stored name, where its picture was
    also: list[str] = []  # the outputs that are ricecount's, beyond those of every run
    mapped: list[str] = []  # the names in `maps` that are flights', and no picture's
    folder: str | None = None  # where the results were


@dataclass(frozen=True)
class Folder:
    root: Path

    def record(self, name: str) -> Path:
        return self.root / RECORDS / f"{name}.json"

    def overlay(self, name: str) -> Path:
        return self.root / OVERLAYS / f"{name}.jpg"

    def flight(self, day: str) -> Path:
        return self.root / VIEWS / f"{day}.record"

    def keep_flights(self, days: Iterable[str | None]) -> None:
        """For whoever holds the folder: forgets all others."""
        for path in set((self.root / VIEWS).glob("*.record")) - {self.flight(day) for day in days if day}:
            path.unlink()

    def discard(self, names: Iterable[str]) -> None:
        """For whoever holds the folder: removes the counts of a flight's photos that no plot needs any more."""
        for name in names:
            self.overlay(name).unlink(missing_ok=True)
            self.record(name).unlink(missing_ok=True)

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
    def claimed(
        self, settings: dict[str, Any], pictures: Mapping[str, Path], also: Iterable[str], renamed: Mapping[str, str]
    ) -> Iterator[Path]:
        """Holds the folder for one run, and yields a place for its derived files.

        At the end they replace the last run's. `also` are the names of the outputs that not every run has.
        `renamed` gives the names of the pictures that are kept from earlier runs, by those that they had.
        """
        self.root.mkdir(parents=True, exist_ok=True)
        with self.held():
            index = self._claim(settings, pictures, set(also), renamed)
            with self.scratch() as unfinished:
                yield unfinished
                self._publish(unfinished, index)

    @contextmanager
    def revised(self) -> Iterator[Path]:
        """For whoever holds the folder: yields a place for derived files that then replace their namesakes."""
        with self.scratch() as new:
            yield new
            index, names = self._index() or Index(), {path.name for path in new.iterdir()}
            self._check_unused(added := names - {COUNTS, *index.also})
            if added:
                self._save(index.model_copy(update={"also": sorted({*index.also, *added})}))
            for name in sorted(names):
                (new / name).replace(self.root / name)

    def found_among(self, names: Iterable[str], pictures: Iterable[Path]) -> dict[str, Path]:
        """For stored names, the one of `pictures` that has the same file name and content."""
        wanted, candidates = {name: Path(name).name for name in names}, defaultdict(list)
        file_names = set(wanted.values())
        for picture in pictures if wanted else ():
            if picture.name in file_names:
                candidates[picture.name].append(picture)
        records = ((name, Record.read(self.record(name))) for name in wanted if wanted[name] in candidates)
        found = {name: next(filter(record.is_of, candidates[wanted[name]]), None) for name, record in records if record}
        return {name: picture for name, picture in found.items() if picture}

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
            return Index(sources=dict.fromkeys(names, ""), also=[*DERIVED, MAPS])
        check_format(index.settings)
        return index

    def _claim(
        self, settings: dict[str, Any], pictures: Mapping[str, Path], also: set[str], renamed: Mapping[str, str]
    ) -> Index:
        """Refuses a run that would overwrite other work, or sit beside results of other settings."""
        earlier, always = self._index(), {COUNTS, RECORDS, OVERLAYS}
        ours = always | set(earlier.also) if earlier else set()
        # A run that was killed while it wrote the index has left nothing else.
        is_begun = (self.root / RECORDS).is_dir() and not any((self.root / RECORDS).glob("[!.]*"))
        self._check_unused((always | also) - ours - ({RECORDS} if is_begun else set()))
        earlier, present = earlier or Index(), {name: path for name, path in pictures.items() if path.is_file()}
        places = {name: os.path.realpath(path) for name, path in present.items()}
        moves = self._moves(earlier, present, places, renamed)
        staying = {name: place for name, place in earlier.sources.items() if name not in moves}
        others = {name: place for name, place in staying.items() if renamed.get(name) != name}
        if other := self._other_work(earlier.model_copy(update={"sources": others}), settings, pictures, places):
            where = earlier.sources[other] or other
            raise SettingError(
                f"{self.root} holds another run's results, for {where}: choose another --out. "
                "To add a flight, give it a folder of its own and a date"
            )
        for old, new in moves.items():
            self._move(old, new, has_maps=MAPS in earlier.also)
        index = Index(
            settings={"format": FORMAT} | settings,
            sources=staying | {new: earlier.sources[old] for old, new in moves.items()} | places,
            also=sorted((ours | also) - always),
            mapped=earlier.mapped,
            folder=os.path.realpath(self.root),
        )
        self._save(index)
        write_whole(self.root / OVERLAYS / RESULTS_MARK, b"")  # so that overlays are never counted as photos
        return index

    def _check_unused(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            if (self.root / name).exists():
                raise SettingError(f"{self.root / name} exists, and ricecount did not write it: choose another --out")

    def _moves(
        self, earlier: Index, pictures: Mapping[str, Path], places: Mapping[str, str], renamed: Mapping[str, str]
    ) -> dict[str, str]:
        """New names by the old, in a safe order. Names change when a flight widens the folder that all share."""
        new = {path: name for name, path in pictures.items() if name not in earlier.sources}
        left = [name for name in earlier.sources if name not in pictures and name not in renamed]
        moves = {old: name for old, name in renamed.items() if old != name and old in earlier.sources}
        for old, path in self.found_among(left, new).items():
            then = self._places(earlier, old)
            if places[new[path]] in then or not any(map(os.path.isfile, then)):
                moves[old] = new[path]
        taken, safe = set(earlier.sources), {}
        for old, name in sorted(moves.items(), key=lambda move: -len(move[0])):
            if name not in taken:
                taken ^= {old, name}
                safe[old] = name
        return safe

    def _move(self, old: str, new: str, has_maps: bool) -> None:
        for path in self._maps(old) if has_maps else ():
            path.unlink(missing_ok=True)
        for place in (self.overlay, self.record):
            place(new).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                place(old).replace(place(new))

    def _maps(self, name: str) -> list[Path]:
        return [self.root / MAPS / f"{name}{end}" for end in (GEOPACKAGE, DENSITY_MAP)]

    def _other_work(
        self, earlier: Index, settings: dict[str, Any], pictures: Mapping[str, Path], places: Mapping[str, str]
    ) -> str | None:
        """The name of a record that is in this run's way. `places` are those of the pictures that are there."""

        def is_replaced(name: str) -> bool:
            record = Record.read(self.record(name))
            return record is not None and not record.is_of(pictures[name])

        def is_in_place(name: str) -> bool:
            return places[name] == earlier.sources[name] or places[name] in self._places(earlier, name)

        again = [name for name in earlier.sources if name in places and self.record(name).exists()]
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
        old = [self.root / name for name in (RUN, FIGURES, COUNTS, *(name for name in DERIVED if name in index.also))]
        if MAPS in index.also:  # users keep their GIS projects there too
            old += [path for name in (*index.sources, *index.mapped) for path in self._maps(name)]
        for path in old:
            path.unlink(missing_ok=True)
        written = {path.name for path in unfinished.iterdir()} | ({MAPS} & set(index.also))
        mapped = sorted({path.stem for path in (unfinished / MAPS).glob(f"*{GEOPACKAGE}")} - index.sources.keys())
        for path in [path for path in unfinished.rglob("*") if path.is_file()]:
            target = self.root / path.relative_to(unfinished)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
        self._save(index.model_copy(update={"also": sorted(written - {COUNTS, RUN, FIGURES}), "mapped": mapped}))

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
