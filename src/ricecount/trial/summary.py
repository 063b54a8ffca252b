"""What a run gives beyond each picture's count."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ricecount.calibration.result import Calibration
from ricecount.counting.flags import MEANINGS, Flag
from ricecount.counting.result import Failure, Tally
from ricecount.errors import SettingError
from ricecount.fields.photo_plots import mean_density
from ricecount.fields.rows import Row
from ricecount.trial.records import FORMAT, check_format


@dataclass(frozen=True)
class Summary:
    model: str
    pictures: dict[str, Tally | Failure]  # by their stored names
    plots: list[Row]  # the rows of plots.csv
    notes: list[str]
    # Of each picture, the number of each plot's row, with its outline in pixels as WKB, or None for all of a photo.
    outlines: dict[str, list[tuple[int, str | None]]] = field(repr=False)
    trained_on: Sequence[Any] = field(repr=False)  # as in a `Counter`
    plots_of: dict[str | None, list[Row]] = field(default_factory=dict)  # those that each mosaic shows, by its file
    calibration: Calibration | None = None  # to the panicles that show
    with_hidden: Calibration | None = None  # to counts of all panicles, made in the field

    @classmethod
    def read(cls, path: Path) -> Summary:
        try:
            check_format(stored := json.loads(path.read_bytes()))
            pictures = {
                name: (Failure if "error" in cells else Tally)(**cells) for name, cells in stored["pictures"].items()
            }
            return cls(
                stored["model"], pictures, *(stored[key] for key in ("plots", "notes", "outlines", "trained_on"))
            )
        except OSError, ValueError, LookupError, TypeError, AttributeError:
            raise SettingError(f"{path.parent} holds no finished run: run `ricecount count` with it as --out") from None

    def encode(self) -> bytes:
        """As it is before any calibration."""
        kept = {key: getattr(self, key) for key in ("model", "pictures", "plots", "notes", "outlines", "trained_on")}
        return json.dumps({"format": FORMAT} | kept, default=vars).encode()

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {name: picture for name, picture in self.pictures.items() if isinstance(picture, Tally)}

    @property
    def counts(self) -> list[Tally]:
        return list(self.tallies.values())

    @property
    def failures(self) -> list[Failure]:
        return [picture for picture in self.pictures.values() if isinstance(picture, Failure)]

    @property
    def calibrations(self) -> dict[str, Calibration]:
        return {key: found for key in ("calibration", "with_hidden") if (found := getattr(self, key))}

    @property
    def per_m2(self) -> float | None:
        """Over all pictures that have an area."""
        return mean_density(self.counts)

    @property
    def at_edge(self) -> int:
        """How many panicles count half in `per_m2`."""
        return sum(tally.at_edge or 0 for tally in self.counts)

    @property
    def flags(self) -> dict[Flag, int]:
        """How many pictures have each flag that occurs."""
        numbers = {flag: sum(flag in (tally.flags or ()) for tally in self.counts) for flag in MEANINGS}
        return {flag: number for flag, number in numbers.items() if number}

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "pictures": len(self.counts),
            "with_area": sum(tally.area_m2 is not None for tally in self.counts),
            "per_m2": self.per_m2,
            "at_edge": self.at_edge,
            "notes": self.notes,
            "flagged": sum(bool(tally.flags) for tally in self.counts),
            "flags": self.flags,
        } | {key: found.to_dict() for key, found in self.calibrations.items()}
