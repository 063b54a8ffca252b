"""`python make.py STAGE [NAME]`, as `dvc.yaml` calls it. This folder serves as the workspace."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from check import check
from outlines import outline_all
from prepare import CREDIT, prepare, simulate_tiles
from sources import HERE, SETTINGS
from teach import teach

from ricecount.bundle import Bundle, Thresholds
from ricecount.counting.counter import Counter
from ricecount.networks.catalogue import read_trained
from ricecount.pipeline import export, train
from ricecount.pipeline.files import write_json
from ricecount.pipeline.params import read_params
from ricecount.runtimes.choose import choose_device
from ricecount.training.teaching import runtime_of
from ricecount.workspace import Workspace

WORKSPACE, RESULTS = Workspace(HERE), HERE / "results"


@dataclass(frozen=True)
class WithTiles(Workspace):
    """The teacher, the held-out run and the last run each have tiles of their own."""

    tiles: str = ""

    @property
    def prepared(self) -> Path:
        return self.root / "prepared" / self.tiles


def train_model(name: str) -> None:
    tiles = next((start for start in ("teacher", "held-out") if name.startswith(start)), "all")
    for stage in [train] if name == "teacher" else [train, export]:
        stage.run(WithTiles(HERE, tiles=tiles), read_params(HERE / "params.yaml"), name)


def label() -> None:
    card, network = read_trained(WORKSPACE.trained("teacher"))
    teach(
        Counter(runtime_of(network.eval().to(choose_device("auto"))), card.geometry, Thresholds(nms_iou=0.4), card.name)
    )


def thresholds_of(name: str) -> Thresholds:
    return Thresholds(**SETTINGS["thresholds"][name])


def check_held_out(name: str) -> None:
    bundle = Bundle.open(WORKSPACE.exported(f"held-out-{name}"))
    write_json(RESULTS / f"{name}.json", check(bundle, thresholds_of(name), WORKSPACE.reports / "overlays" / name))


def package(name: str) -> None:
    """The card gets the figures of the held-out run: this model has seen every picture that could check it."""
    exported, held_out = Bundle.open(WORKSPACE.exported(name)), json.loads((RESULTS / f"{name}.json").read_bytes())
    folder = shutil.copytree(exported.folder, WORKSPACE.candidate(name), dirs_exist_ok=True)
    figures = {f"held_out_{group}": some for group, some in held_out.items()}
    Bundle(folder, exported.card).changed(thresholds=thresholds_of(name), figures=figures, credit=CREDIT).save_card()


if __name__ == "__main__":
    {
        "simulate": simulate_tiles,
        "prepare": lambda tiles: prepare(tiles, WithTiles(HERE, tiles=tiles)),
        "train": train_model,
        "label": label,
        "outline": outline_all,
        "check": check_held_out,
        "package": package,
    }[sys.argv[1]](*sys.argv[2:])
