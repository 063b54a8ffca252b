from typing import Annotated

import typer


def promote(version: Annotated[int, typer.Argument(help="A version of the registered model `ricecount`.")]) -> None:
    """Make a registered model the champion, or roll back to it."""
    from ricecount.training.champion import crown
    from ricecount.training.registry import NAME, Registry
    from ricecount.workspace import Workspace

    registry = Registry(Workspace.find())
    bundle = registry.fetch(f"models:/{NAME}/{version}")
    crown(bundle, registry)
    print(f"The champion is {bundle.label}, version {version}. Run `dvc repro` to rebuild the Bento.")
