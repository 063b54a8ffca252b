from typing import Annotated

import typer


def promote(
    version: Annotated[int, typer.Argument(help="A version of the registered model `ricecount`.")],
    if_better: Annotated[
        bool, typer.Option("--if-better", help="Only if it beats the champion on the validation photos.")
    ] = False,
) -> None:
    """Make a registered model the champion, or roll back to it."""
    from ricecount.locate import find_bundle
    from ricecount.pipeline.promote import challenge
    from ricecount.training.champion import make_champion
    from ricecount.training.registry import NAME, Registry
    from ricecount.workspace import Workspace

    registry = Registry(Workspace.find())
    bundle = registry.fetch(f"models:/{NAME}/{version}")
    if if_better:
        contest = challenge(registry.workspace, champion := find_bundle("champion"), [bundle])
        bundle = bundle if contest.winner in contest.challengers else champion
    registered = make_champion(bundle, registry)
    print(f"The champion is {bundle.label}, version {registered}. Run `dvc repro` to rebuild the Bento.")
