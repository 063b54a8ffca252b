"""Which plot an id means. Spreadsheets turn 007 into 7 or 7.0, and people change its case."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

ID_COLUMNS = (
    *("plot", "plot id", "plot ids", "plotid", "plot no", "plot no.", "plot nr", "plot number", "plot #"),
    *("plot name", "plot code", "observation unit name", "id", "name"),
)


class Ids:
    def __init__(self, ids: Iterable[str]) -> None:
        self._exact = set(ids)
        self._alike = defaultdict(list)
        for known in self._exact:
            self._alike[_plain(known)].append(known)

    def find(self, written: str) -> str | None:
        """The id as it is written, or else the only one like it."""
        if written in self._exact:
            return written
        alike = self._alike.get(_plain(written), [])
        return alike[0] if len(alike) == 1 else None


def _plain(written: str) -> str:
    text = unicodedata.normalize("NFKC", written).strip().removeprefix("'").casefold()
    whole = re.fullmatch(r"0*(\d+)(\.0)?", text)
    return whole[1] if whole else text
