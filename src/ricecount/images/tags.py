"""Values from a photo's EXIF and XMP."""

import math
import re
from collections.abc import Mapping
from typing import Any


def exif_number(tags: Mapping[int, Any], tag: int) -> float:
    """0 for a tag that is missing or makes no sense."""
    try:
        return number if 0 < (number := float(tags[tag])) < math.inf else 0
    except KeyError, TypeError, ValueError:
        return 0


def xmp_text(xmp: bytes, name: str) -> str:
    """Of an attribute or an element; empty where there is none."""
    found = re.search(rf"""\b{name}(?:=["']|>)([^"'<]*)""".encode(), xmp)
    return found[1].decode("latin-1").strip() if found else ""


def xmp_numbers(xmp: bytes, name: str) -> list[float]:
    """A date before a semicolon, as DJI writes one, is passed over."""
    return list(map(float, re.findall(r"[-+]?\d{1,9}\.?\d*(?:[eE]-\d+)?", xmp_text(xmp, name).split(";")[-1])))


def xmp_number(xmp: bytes, name: str) -> float | None:
    return next(iter(xmp_numbers(xmp, name)), None)
