from pathlib import Path
from typing import Annotated

import typer

from ricecount.errors import SettingError


def sample(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")] = Path("data")) -> None:
    """Draw ten labelled frames of simulated rice, to try the pipeline on."""
    from ricecount.datasets.simulate import write_sample

    if folder.exists() and any(folder.iterdir()):
        raise SettingError(f"{folder} is not empty, and simulated photos must not mix with yours")
    write_sample(folder)
    print(f"Wrote the sample to {folder}.")
