"""The text of a label file."""

from pathlib import Path

from ricecount.errors import LabelError

NOT_UTF8 = "the text is not UTF-8: save it as UTF-8"


def read_text(path: Path) -> str:
    """Never with replacement characters, which would make different names equal."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise LabelError(f"{path}: {NOT_UTF8}") from None
