"""Turns one model's weights into a tuned bundle."""

import shutil

from ricecount.bundle import WEIGHTS
from ricecount.errors import SettingError
from ricecount.evaluation.held_out import CROSS_VALIDATION
from ricecount.labels.folder import find_labelled
from ricecount.networks.catalogue import read_trained
from ricecount.pipeline.params import Params
from ricecount.pipeline.prepared import Summary
from ricecount.training.export import export_bundle
from ricecount.workspace import Workspace


def run(workspace: Workspace, params: Params, name: str) -> None:
    trained, folder = workspace.trained(name), workspace.exported(name)
    card, network = read_trained(trained)
    if card.network == "teacher":
        raise SettingError(f"params.yaml: {name} is a teacher, which labels pictures and is too slow to be exported")
    tiles, validation = (find_labelled(workspace.prepared / part) for part in ("train", "val"))
    is_cross_validated = (trained / CROSS_VALIDATION).exists()
    training = Summary.read(workspace).photos_in_folds(workspace) if is_cross_validated else []
    bundle = export_bundle(network, card, tiles, validation, training, folder)
    for file in (WEIGHTS, CROSS_VALIDATION) if is_cross_validated else (WEIGHTS,):
        shutil.copyfile(trained / file, folder / file)
    print(f"{bundle.label} runs in {bundle.card.precision} with {bundle.card.thresholds}.")
