"""Chooses among the ways in which a book's rows could be matched with outlines or photos."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ricecount.errors import FieldError


@dataclass(frozen=True)
class Match:
    """A thing and a book's row belong together where they have the same key. None is for those that match nothing."""

    column: str  # of the book
    field: str | None  # of the outlines
    things: Sequence[str | None]  # outlines or photos
    rows: Sequence[str | None]
    clarity: int  # how many of the two headings say that they hold plots; less for those not headed as ids
    is_sound: bool  # no id stands for two plots

    @cached_property
    def size(self) -> int:
        return len(set(self.rows) - {None})

    @property
    def options(self) -> str:
        chosen = {"--plot-column": self.field, "--book-column": self.column}
        return " ".join(f'{key} "{name}"' if " " in name else f"{key} {name}" for key, name in chosen.items() if name)

    def contradicts(self, other: Match) -> bool:
        """Whether it gives another partner to a thing or a row that `other` has matched."""
        partners = defaultdict(set)  # for each of the other's keys, this one's keys of the same rows
        for key, own in zip(other.rows, self.rows, strict=True):
            partners[key].add(own)
        return any(own not in partners[key] for key, own in zip(other.things, self.things, strict=True) if key)


def choose(matches: Sequence[Match], things_are: str) -> Match | None:
    """The one that matches most, if no other that fits contradicts it. Of equals, the first."""
    best = max(matches, key=lambda match: (match.size, match.is_sound, match.clarity), default=None)
    if not best or not best.size:
        return None

    def fits(match: Match) -> bool:
        """The clearer its headings, the fewer ids it takes to be no accident."""
        least = 1 if match.clarity > best.clarity else best.size / 2 if match.clarity == best.clarity else best.size
        return match.size >= least

    if best.is_sound and (rivals := [m for m in matches if m is not best and fits(m) and m.contradicts(best)]):
        ways = "".join(f"\n  {match.options}  ({match.size} plots match)" for match in [best, *rivals])
        raise FieldError(f"the book's rows fit {things_are} in ways that disagree. Say which is meant:{ways}")
    return best
