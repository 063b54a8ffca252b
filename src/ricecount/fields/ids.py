"""Which columns hold plots' ids, and which plot an id means. Spreadsheets turn 007 into 7 or 7.0."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from ricecount.tables.headings import VAGUE, tidy

# Tidied headings, the most usual first.
PLOT_COLUMNS = (
    *("plot", "plotid", "plotids", "plotno", "plotnr", "plotnum", "plotnumber", "plotname", "plotcode", "plotlabel"),
    *("observationunitname", "observationunitdbid", "obsunitid", "uniqueid", "barcode", "plotbarcode"),
)
ID_COLUMNS = (*PLOT_COLUMNS, *VAGUE)


def id_columns(names: Iterable[str]) -> list[str]:
    """Those that are headed as ids, the most usual first."""
    return sorted((name for name in names if tidy(name) in ID_COLUMNS), key=lambda name: ID_COLUMNS.index(tidy(name)))


def names_plots(column: str) -> bool:
    """Whether its heading says that it holds plots, where `id` may be a row's number and `name` a variety's."""
    return tidy(column) in PLOT_COLUMNS


class Ids:
    def __init__(self, ids: Iterable[str]) -> None:
        self._exact = set(ids) - {""}
        self._alike = defaultdict(list)
        for known in self._exact:
            self._alike[plain(known)].append(known)

    def find(self, written: str) -> str | None:
        """The id as it is written, or else the only one like it."""
        if written in self._exact:
            return written
        alike = self._alike.get(plain(written), [])
        return alike[0] if len(alike) == 1 else None


def plain(written: str) -> str:
    """Without case, leading zeros or a choice of separator. After a point, zeros count: 1.01 is not 1.1."""
    if written.isascii() and written.isdigit():
        return written.lstrip("0") or "0"
    text = unicodedata.normalize("NFKC", written).strip().removeprefix("'").casefold()
    if whole := re.fullmatch(r"0*(\d+)([.,]0{1,2})?", text):
        return whole[1]
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", re.sub(r"[\s_\u2010-\u2015-]+", "-", text))


def whole_numbers(ids: Iterable[str]) -> set[int]:
    """The ids as numbers, if all are."""
    texts = {plain(each) for each in ids if each}
    return set(map(int, texts)) if all(text.isdecimal() and len(text) < 19 for text in texts) else set()


def in_natural_order(name: str) -> tuple[int, str]:
    """A key that sorts shorter names first, so that 9 comes before 10, and Z before AA."""
    return len(text := plain(name)), text
