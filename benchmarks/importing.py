"""Imports a set rewritten in every label format, then times 10,000 tiles: `python -m benchmarks.importing FOLDER`."""

import contextlib
import shutil
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.processes import run
from ricecount.cores import map_in_threads
from ricecount.datasets.augment import Augmentation, augment
from ricecount.datasets.importing import Choices, import_source
from ricecount.labels.folder import find_labelled, write_labelled
from ricecount.pipeline.files import write_json
from tests.label_formats import WRITERS

RESULTS = Path(__file__).parent / "results"
TILES = 10_000


def largest_shift(writer, photos: dict, scratch: Path) -> float:
    writer(scratch / "source", photos)
    import_source(scratch / "source", scratch / "data", Choices())
    imported = {
        photo.source: labels.boxes for photo, labels in (each.open() for each in find_labelled(scratch / "data"))
    }
    shutil.rmtree(scratch)
    return round(
        max(np.abs(imported[data] - np.reshape(boxes, (-1, 4))).max(initial=0) for data, _, boxes in photos.values()), 2
    )


def main(folder: Path, scratch: Path) -> None:
    opened = {each.image.stem: each.open() for each in find_labelled(folder)}
    photos = {stem: (p.source, (p.width, p.height), labels.boxes.tolist()) for stem, (p, labels) in opened.items()}
    results = {"largest_shift_px": {w.__name__: largest_shift(w, photos, scratch / w.__name__) for w in WRITERS}}

    def write_tile(task) -> None:
        number, (photo, labels) = task
        view = augment(
            photo.pixels(), labels, (640, 640), Augmentation(), {"crop", "hue"}, np.random.default_rng(number)
        )
        write_labelled(scratch / "tiles", f"t{number}", *view)

    list(map_in_threads(write_tile, enumerate(islice(cycle(opened.values()), TILES))))
    run("ricecount", "init", scratch / "workspace")
    with contextlib.chdir(scratch / "workspace"):
        commands = {"import": ("ricecount", "import", "../tiles"), "dvc repro validate": ("dvc", "repro", "validate")}
        results["seconds"] = {name: round(run(*command).seconds, 1) for name, command in commands.items()}
        results["seconds"]["validate alone"] = round(
            run(sys.executable, "-m", "ricecount.pipeline", "validate").seconds, 1
        )
    write_json(RESULTS / "importing.json", results)
    print(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
