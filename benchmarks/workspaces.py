"""Workspaces with the default parameters, for the benchmarks of adapting."""

from contextlib import chdir
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.processes import run
from ricecount.pipeline.__main__ import main as run_stage
from ricecount.pipeline.template import make_workspace

MODEL = "yolo-rice-lite"


def new_workspace(folder: Path, **changes) -> Path:
    """`changes` are to the template's first model."""
    make_workspace(folder)
    params = YAML().load(folder / "params.yaml")
    params["models"][MODEL].update(changes)
    YAML().dump(params, folder / "params.yaml")
    return folder


def train(folder: Path, last: str = "promote") -> None:
    """The stages of `dvc repro` in this process, which spares each of them its imports."""
    names = list(YAML().load(folder / "params.yaml")["models"]) if last == "promote" else [MODEL]
    stages = [(stage,) for stage in ("validate", "split", "crop", "augment")]
    stages += [(stage, name) for stage in ("train", "export", "evaluate") for name in names] + [("promote",)]
    with chdir(folder):
        for stage in stages:
            run_stage(*stage)
            if stage[0] == last:
                break


def timed_repro(folder: Path) -> dict[str, int]:
    done = run("dvc", "--cd", folder, "repro", "promote")
    return {"seconds": round(done.seconds), "cpu_seconds": round(done.cpu_seconds)}
