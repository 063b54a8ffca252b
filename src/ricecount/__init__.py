"""Count rice panicles in drone and field photos."""

from pathlib import Path
from typing import TYPE_CHECKING

from ricecount.errors import RicecountError

if TYPE_CHECKING:
    from ricecount.counting.counter import Counter
    from ricecount.trial.trial import Trial

__all__ = ["DEFAULT_MODEL", "RicecountError", "load", "open_trial"]
__version__ = "0.1.0"

DEFAULT_MODEL = "rice"


def load(model: str | Path = DEFAULT_MODEL, device: str = "auto") -> Counter:
    """Open a packaged model by name, `champion`, a bundle's folder or `models:/NAME@ALIAS`."""
    # Imported late, so that importing the package and `ricecount --help` cost nothing.
    from ricecount.counting.counter import Counter
    from ricecount.locate import find_bundle

    return Counter.open(find_bundle(model), device)


def open_trial(folder: str | Path) -> Trial:
    """Open a results folder, new or existing."""
    from ricecount.trial.trial import Trial

    return Trial(folder)
