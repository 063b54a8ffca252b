"""Trains and scores one variant with the production stages. Every study that lists it uses the result."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx
from pydantic import Field

from ricecount.bundle import Bundle, Card
from ricecount.networks.catalogue import build_network
from ricecount.pipeline import evaluate, export, train
from ricecount.pipeline.params import Model, Params, read_settings
from ricecount.pipeline.prepared import Summary
from ricecount.settings import Settings
from ricecount.training.graphs import Graphs
from ricecount.workspace import Workspace

AREA = "studies"


class Variant(Model):
    large: bool = Field(False, description="It takes too long to train without a GPU")


class Variants(Settings):
    budget: dict[str, Any] = Field(description="In place of the production pipeline's `train`")
    train_large: bool
    variants: dict[str, Variant]


def run(workspace: Workspace, params: Params, stage: str, name: str) -> None:
    settings, workspace = read_settings(Path("params.yaml"), Variants), replace(workspace, area=AREA)
    params, variant = (
        params.model_copy(update={"train": settings.budget, "models": settings.variants}),
        settings.variants[name],
    )
    if variant.large and not settings.train_large:
        for folder in (workspace.trained(name), workspace.exported(name)):  # DVC expects them
            folder.mkdir(parents=True, exist_ok=True)
        if stage == "score":
            _export_untrained(workspace, name, variant)
    elif stage == "train":
        train.run(workspace, params, name)
    else:
        export.run(workspace, params, name)
        evaluate.run(workspace, params, name)


def _export_untrained(workspace: Workspace, name: str, variant: Variant) -> None:
    """For its size and speed. It has no figures, and is not registered."""
    network, summary = build_network(variant.network, variant.options), Summary.read(workspace)
    parameters = sum(weight.numel() for weight in network.parameters())
    card = Card(name=name, network=variant.network, parameters=parameters, geometry=summary.geometry, data_hash="")
    bundle = Bundle(workspace.candidate(name), card)
    bundle.folder.mkdir(parents=True, exist_ok=True)
    onnx.save(Graphs(network).float32(), bundle.graph())
    bundle.save_card()
