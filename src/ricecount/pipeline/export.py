"""Turns one model's weights into a tuned bundle."""

import shutil

from safetensors.torch import load_file

from ricecount.bundle import CARD, WEIGHTS, Card
from ricecount.labels.folder import find_labelled
from ricecount.networks.catalogue import build_network
from ricecount.pipeline.params import Params
from ricecount.training.export import export_bundle
from ricecount.workspace import Workspace


def run(workspace: Workspace, params: Params, name: str) -> None:
    trained, folder = workspace.trained(name), workspace.exported(name)
    card = Card.model_validate_json((trained / CARD).read_bytes())
    network = build_network(card.network, card.options)
    network.load_state_dict(load_file(trained / WEIGHTS))
    tiles, validation = (find_labelled(workspace.prepared / part) for part in ("train", "val"))
    bundle = export_bundle(network, card, tiles, validation, folder)
    shutil.copyfile(trained / WEIGHTS, folder / WEIGHTS)
    print(f"{bundle.label} runs in {bundle.card.precision} with {bundle.card.thresholds}.")
