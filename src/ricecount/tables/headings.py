"""What a column's heading says, however it is spelled: `PlotNo`, `plot_no` and `Plot No.` are one name."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

VAGUE = ("id", "name")  # these head columns of many things, and begin title rows too


@lru_cache(4096)
def tidy(heading: str) -> str:
    """Its letters and digits in lower case, with its unit. BreedBase adds a trait's code after a bar."""
    text = unicodedata.normalize("NFKC", heading).partition("|")[0].casefold()
    return re.sub(r"[\W_]", "", text.replace("#", "no").replace("%", "percent").replace("/", "per"))


def unit_after(name: str, heading: str) -> str | None:
    """The tidied unit of a heading such as `area (m²)` or `area_m2`, or "" for none. None if it has another name.

    `name` is a pattern for the tidied name. Any text counts as a unit if it is in brackets.
    """
    bracketed = re.fullmatch(r"(.*?)[(\[](.*)[)\]]\s*(\|.*)?", unicodedata.normalize("NFKC", heading), re.DOTALL)
    if bracketed and re.fullmatch(name, tidy(bracketed[1])):
        return tidy(bracketed[2])
    units = "[mk]?g|grams?|percent|pct|(sq)?(c?m|ft)2?|ha"
    plain = re.fullmatch(f"(?:{name})(?:in|per(?=[mk]?g$))?(?P<unit>{units})?", tidy(heading))
    return None if plain is None else plain["unit"] or ""


def columns_named(given: str, headings: Sequence[str]) -> list[str]:
    """The headings that an option names: as written, or else however spelled."""
    return [name for name in headings if name == given] or [name for name in headings if tidy(name) == tidy(given)]
