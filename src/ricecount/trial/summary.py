"""What a run gives beyond each picture's count."""

from dataclasses import dataclass
from typing import Any

from ricecount.counting.flags import MEANINGS, Flag
from ricecount.counting.result import Failure, Tally
from ricecount.fields.photo_plots import mean_density
from ricecount.fields.rows import Row


@dataclass(frozen=True)
class Summary:
    model: str
    counts: list[Tally]
    failures: list[Failure]
    plots: list[Row]  # the rows of plots.csv
    plots_of: dict[str | None, list[Row]]  # those that each mosaic shows, by its file
    notes: list[str]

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
        }
