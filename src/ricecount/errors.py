"""Every error that a user can cause. Interfaces show these as messages, without a traceback."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class RicecountError(Exception):
    """The input, a setting or the installation needs a change that the message names."""


class ImageError(RicecountError):
    """A file or array cannot be read as a whole picture."""


class NotAnImageError(ImageError):
    """A file is empty, or in no format that is read."""


class ImageTooLargeError(ImageError):
    """A picture has more pixels than the limit."""


class TooCoarseError(ImageError):
    """A picture's panicles have too few pixels to be told apart."""


class FieldError(RicecountError):
    """A plot file or field book is unreadable, or does not fit the pictures."""


class LabelError(RicecountError):
    """Labels are missing or wrong."""


class ModelError(RicecountError):
    """A model cannot be found, opened or run."""


class SettingError(RicecountError):
    """An option or parameter is unknown or out of range."""


def explain(error: ValidationError) -> str:
    """One clause a fault, each with its key."""
    return "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ") for fault in error.errors()
    )


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def listing(faults: Sequence[str], most: int = 50) -> str:
    """All faults at once, so that one round of corrections is enough."""
    if len(faults) == 1:
        return faults[0]
    rest = [f"and {len(faults) - most} more"] if len(faults) > most else []
    return "\n  ".join([f"{len(faults)} faults:", *faults[:most], *rest])
