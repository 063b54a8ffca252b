"""Which model is deployed. The champion is a DVC-tracked bundle, and MLflow's alias mirrors it."""

import shutil

from ricecount.bundle import Bundle
from ricecount.training.registry import Registry


def make_champion(bundle: Bundle, registry: Registry) -> str:
    """Makes the bundle the champion, and returns its registered version."""
    champion = registry.workspace.champion
    if bundle.folder == champion and bundle == Bundle.open(champion):
        return registry.name_champion(bundle)
    incoming = Bundle(champion.with_name("champion.partial"), bundle.card)
    shutil.rmtree(incoming.folder, ignore_errors=True)
    shutil.copytree(bundle.folder, incoming.folder)
    if incoming.card != Bundle.open(bundle.folder).card:  # it was tuned again
        incoming.save_card()
    version = registry.name_champion(incoming)
    if champion.exists():
        shutil.rmtree(champion)
    incoming.folder.rename(champion)
    return version
