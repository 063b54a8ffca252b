"""`python make.py STAGE [MODEL]`, as `dvc.yaml` calls it. This folder serves as the workspace."""

import shutil
import sys
from pathlib import Path

from check import check
from prepare import prepare
from ruamel.yaml import YAML

from ricecount.bundle import Bundle
from ricecount.counting.counter import Counter
from ricecount.pipeline import export, train
from ricecount.pipeline.files import write_json
from ricecount.pipeline.params import read_params
from ricecount.workspace import Workspace

NAME = "rice"


def report(workspace: Workspace, sources: Path) -> None:
    exported = Bundle.open(workspace.exported(NAME))
    figures = check(Counter.open(exported, "cpu"), sources, "test", workspace.reports / "overlays")
    write_json(workspace.root / "results.json", figures)
    folder = shutil.copytree(exported.folder, workspace.candidate(NAME), dirs_exist_ok=True)
    Bundle(folder, exported.card).changed(figures=exported.card.figures | {"held_out_rice": figures}).save_card()


if __name__ == "__main__":
    workspace, mix = Workspace(Path.cwd()), YAML(typ="safe").load(Path("sources.yaml"))
    params, sources = read_params(Path("params.yaml")), Path(mix["folder"])
    {
        "prepare": lambda: prepare(workspace, sources, mix["tiles"]),
        "train": lambda: [stage.run(workspace, params, sys.argv[2]) for stage in (train, export)],
        "check": lambda: report(workspace, sources),
    }[sys.argv[1]]()
