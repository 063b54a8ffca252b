"""What a run gives beyond each picture's count."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ricecount.calibration.result import VISIBLE, WITH_HIDDEN, Calibration
from ricecount.counting.flags import MEANINGS, Flag
from ricecount.counting.result import Failure
from ricecount.errors import SettingError
from ricecount.fields.analysis import Analysis
from ricecount.fields.dating import DatedTally
from ricecount.fields.design import Design
from ricecount.fields.rows import Row
from ricecount.fields.series import Correction
from ricecount.fields.totals import flight_rows
from ricecount.trial.records import FORMAT, check_format


@dataclass(frozen=True)
class Summary:
    model: str
    pictures: dict[str, DatedTally | Failure]  # by their stored names
    plots: list[Row]  # the rows of plots.csv
    notes: list[str]
    # Of each picture, the number of each plot's row, with its outline in pixels as WKB, or None for all of a photo.
    outlines: dict[str, list[tuple[int, str | None]]] = field(repr=False)
    trained_on: Sequence[Any] = field(repr=False)  # as in a `Counter`
    design: Design = field(default_factory=Design)
    plots_of: dict[str | None, list[Row]] = field(default_factory=dict)  # those that each mosaic shows, by its file
    calibration: Calibration | None = None  # to the panicles that show
    with_hidden: Calibration | None = None  # to counts of all panicles, made in the field

    @classmethod
    def read(cls, path: Path) -> Summary:
        try:
            check_format(stored := json.loads(path.read_bytes()))
            pictures = {
                name: (Failure if "error" in cells else DatedTally)(**cells)
                for name, cells in stored["pictures"].items()
            }
            rest = {key: stored[key] for key in ("model", "plots", "notes", "outlines", "trained_on")}
            return cls(pictures=pictures, design=Design(**stored.get("design", {})), **rest)
        except OSError, ValueError, LookupError, TypeError, AttributeError:
            raise SettingError(f"{path.parent} holds no finished run: run `ricecount count` with it as --out") from None

    def encode(self) -> bytes:
        """As it is before any calibration."""
        kept = {key: getattr(self, key) for key in ("model", "pictures", "plots", "notes", "outlines", "trained_on")}
        return json.dumps({"format": FORMAT, "design": self.design.model_dump()} | kept, default=vars).encode()

    @cached_property
    def tallies(self) -> dict[str, DatedTally]:
        return {name: picture for name, picture in self.pictures.items() if isinstance(picture, DatedTally)}

    @property
    def counts(self) -> list[DatedTally]:
        return list(self.tallies.values())

    @cached_property
    def dates(self) -> list[str]:
        return sorted({tally.date for tally in self.counts if tally.date})

    @property
    def failures(self) -> list[Failure]:
        return [picture for picture in self.pictures.values() if isinstance(picture, Failure)]

    @property
    def calibrations(self) -> dict[str, Calibration]:
        return {key: found for key in ("calibration", "with_hidden") if (found := getattr(self, key))}

    @cached_property
    def flights(self) -> list[Row]:
        """The whole trial's figures, for each date."""
        return flight_rows(self.counts, self.plots)

    @property
    def per_m2(self) -> float | None:
        """Of the plots, or else of the pictures. None with several dates, which are never pooled."""
        return self.flights[0]["per_m2"] if len(self.flights) == 1 else None

    @property
    def at_edge(self) -> int | None:
        """How many panicles count half in `per_m2`."""
        return None if self.flights[1:] else sum(flight["at_edge"] for flight in self.flights)

    @cached_property
    def analysis(self) -> Analysis | None:
        """Of the calibrated counts, where there are any."""
        kinds = ((VISIBLE, self.calibration), (WITH_HIDDEN, self.with_hidden))
        correction = next((Correction(prefix, found.ratio) for prefix, found in kinds if found), None)
        return Analysis.of(self.plots, self.design, correction) if self.plots else None

    @property
    def season(self) -> list[Row]:
        """The rows of season.csv."""
        return self.analysis.season.rows if self.analysis and self.analysis.season else []

    @property
    def varieties(self) -> list[Row]:
        """The rows of varieties.csv."""
        return self.analysis.variety_rows if self.analysis else []

    @property
    def all_notes(self) -> list[str]:
        """With those of the analysis."""
        return self.notes + (self.analysis.notes if self.analysis else [])

    @property
    def flags(self) -> dict[Flag, int]:
        """How many pictures have each flag that occurs."""
        numbers = {flag: sum(flag in (tally.flags or ()) for tally in self.counts) for flag in MEANINGS}
        return {flag: number for flag, number in numbers.items() if number}

    def to_dict(self) -> dict[str, Any]:
        compared = self.analysis.comparisons if self.analysis else {}
        return {
            "model": self.model,
            "pictures": len(self.counts),
            "with_area": sum(tally.area_m2 is not None for tally in self.counts),
            "per_m2": self.per_m2,
            "at_edge": self.at_edge,
            "dates": self.flights,
            "notes": self.all_notes,
            "flagged": sum(bool(tally.flags) for tally in self.counts),
            "flags": self.flags,
            **({"varieties": {trait: found.to_dict() for trait, found in compared.items()}} if compared else {}),
        } | {key: found.to_dict() for key, found in self.calibrations.items()}
