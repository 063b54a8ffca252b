"""Builds the champion's Bento into BentoML's store, and exports it as a file for DVC to track."""

import shutil
import tempfile
from pathlib import Path

import bentoml

from ricecount.bundle import Bundle
from ricecount.pipeline.params import Params
from ricecount.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    champion = Bundle.open(workspace.champion)
    # BentoML would walk through all the data, and would not follow a workspace's link to the code.
    with tempfile.TemporaryDirectory() as context:
        for folder in ("src/ricecount", "models/champion"):
            shutil.copytree(workspace.root / folder, Path(context, folder))
        bentofile = str(workspace.root / "bentofile.yaml")
        bento = bentoml.bentos.build_bentofile(
            bentofile, build_ctx=context, labels={"model": champion.id}, args=dict(params.package)
        )
    bento.export(str(workspace.root / "models" / "ricecount.bento"))
    print(f"Built {bento.tag} with {champion.label}.")
