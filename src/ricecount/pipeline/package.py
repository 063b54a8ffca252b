"""Builds the champion's Bento into BentoML's store, and exports it as a file for DVC to track."""

import shutil
import tempfile
from pathlib import Path

import bentoml

from ricecount.bundle import Bundle
from ricecount.digest import PACKAGE
from ricecount.pipeline.params import Params
from ricecount.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    champion = Bundle.open(workspace.champion)
    # BentoML would walk through all the data, and the code is not in the workspace.
    with tempfile.TemporaryDirectory() as context:
        shutil.copytree(PACKAGE, Path(context, "src/ricecount"))
        shutil.copytree(workspace.champion, Path(context, "models/champion"))
        bentofile = str(workspace.root / "bentofile.yaml")
        bento = bentoml.bentos.build_bentofile(
            bentofile, build_ctx=context, labels={"model": champion.id}, args=dict(params.package)
        )
    bento.export(str(workspace.root / "models" / "ricecount.bento"))
    print(f"Built {bento.tag} with {champion.label}.")
