from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(help="Where the workspace goes.", file_okay=False)],
    studies: Annotated[bool, typer.Option("--studies", help="Add the papers' experiments, under pipelines/.")] = False,
) -> None:
    """Make a git and DVC workspace to train in, or bring one up to date. Files that you edited are kept."""
    from ricecount.pipeline.template import make_workspace

    updated, edited = make_workspace(folder, studies)
    for name in updated:
        print(f"Updated {name}.")
    for name, original in edited.items():
        print(f"Kept your {name}, which differs from {original}.")
    print(f"{folder} is ready. In it, run `ricecount import SOURCE` and then `dvc repro`.")
