"""What a book's columns say about the trial: varieties, replicates, blocks, places and sowing."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from pydantic import Field, field_validator

from ricecount.errors import FieldError, SettingError, some
from ricecount.fields.book import Book
from ricecount.settings import Settings
from ricecount.tables.dates import Order
from ricecount.tables.headings import columns_named, tidy

Role = Literal["variety", "replicate", "block", "treatment", "site", "sown", "unit"]

_ENDING = "(name|id|no|nr|num|number|code)?"
# Patterns for tidied headings, the most usual first.
HEADINGS: dict[Role, tuple[str, ...]] = {
    "variety": (
        *(f"{name}(name)?" for name in ("variety", "genotype", "cultivar", "germplasm", "accession", "designation")),
        *("entryname", "linename", "geno|gen|hybrid|varieties|品种(名称)?|品種"),
        f"(variety|genotype|cultivar|germplasm(db)?|accession|entry){_ENDING}|gid",
        "line",
    ),
    "replicate": (f"(rep|replicate|replication|repetition){_ENDING}|重复",),
    "block": (f"(block|blk|bloc|iblock|subblock|incompleteblock){_ENDING}|区组",),
    "treatment": (f"(treatment|trt){_ENDING}|处理",),
    "site": (f"(trial|study|experiment|environment|site|location){_ENDING}",),
    "sown": ("(sowing|seeding)(date)?|date(of)?(sowing|seeding|sown)|sown(on|date)?|sowdate|播种(日期|期)",),
    "unit": ("observationunitname", "plotname"),
}
TRAITS = ("plateau", "heading_days", "heading_day_of_year", "per_m2", "count", "panicle_mm")


class Design(Settings):
    """What the user says where the headings do not."""

    variety_column: str | None = None
    block_column: str | None = None
    traits: dict[str, str] = Field({})  # for each of `TRAITS`, its heading in BreedBase

    @field_validator("traits")
    @classmethod
    def _check_traits(cls, traits: dict[str, str]) -> dict[str, str]:
        if not all(name in TRAITS and heading for name, heading in traits.items()):
            raise SettingError(f"give --trait as TRAIT=NAME|ID, where TRAIT is one of {', '.join(TRAITS)}")
        return traits

    def columns(self, names: Iterable[str], must_exist: bool = True) -> dict[Role, str]:
        names = list(names)
        found = {role: column for role in HEADINGS if (column := _headed_as(role, names))}
        chosen: dict[Role, str | None] = {"variety": self.variety_column, "block": self.block_column}
        for role, given in chosen.items():
            if len(matches := columns_named(given, names) if given else []) == 1:
                found = {other: name for other, name in found.items() if name != matches[0]} | {role: matches[0]}
            elif given and must_exist:
                raise FieldError(f"--{role}-column {given} is none of the columns: {some(names, 20) or 'give --book'}")
        return found


def with_sowing_dates(book: Book, order: Order | None) -> Book:
    """The book with these as ISO dates."""
    if not (column := _headed_as("sown", book.columns)):
        return book
    days = book.dates(column, order)
    entries = [replace(e, cells=e.cells | {column: str(days.get(e.place, ""))}) for e in book.entries]
    return replace(book, entries=entries)


def _headed_as(role: Role, names: list[str]) -> str | None:
    """A remark in brackets, such as a date's format, is passed over."""
    bare = {name: tidy(re.sub(r"\(.*\)", "", name)) for name in names}
    return next((name for pattern in HEADINGS[role] for name in names if re.fullmatch(pattern, bare[name])), None)
