"""From what a user calls a model to its bundle."""

from pathlib import Path

from ricecount.bundle import CARD, Bundle
from ricecount.errors import ModelError
from ricecount.workspace import Workspace

PACKAGED = Path(__file__).parent / "models"


def find_bundle(model: str | Path) -> Bundle:
    """A name wins over a folder of that name, which `./NAME` reaches."""
    packaged = sorted(card.parent.name for card in PACKAGED.glob(f"*/{CARD}"))
    if model in packaged:
        return Bundle.open(PACKAGED / model)
    if model == "champion":
        folder = Workspace.find().champion
        if not (folder / CARD).exists():
            raise ModelError("this workspace has no champion yet: run `dvc repro` or `dvc pull`")
        return Bundle.open(folder)
    if str(model).startswith("models:/"):
        from ricecount.training.registry import Registry

        return Registry(Workspace.find(or_here=True)).fetch(str(model))
    if not Path(model).is_dir():
        choices = ", ".join([*packaged, "champion", "a bundle's folder"])
        raise ModelError(f"there is no model {str(model)!r}: choose {choices} or models:/NAME@ALIAS")
    return Bundle.open(Path(model))
