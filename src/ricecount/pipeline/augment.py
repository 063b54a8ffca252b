"""Writes augmented copies of the training tiles, and of no others."""

from itertools import product

import numpy as np

from ricecount.cores import map_in_threads
from ricecount.datasets.augment import augment
from ricecount.labels.folder import LabelledPhoto, find_labelled, write_labelled
from ricecount.pipeline.params import Params
from ricecount.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    folder, strengths = workspace.prepared / "augmented", params.augment
    folder.mkdir(exist_ok=True)

    def write_copy(task: tuple[LabelledPhoto, int]) -> None:
        tile, copy = task
        photo, labels = tile.open()
        rng = np.random.default_rng([copy, *tile.name.encode()])  # adding tiles changes no old copy
        view = augment(photo.pixels(), labels, (photo.width, photo.height), strengths, set(strengths.stored), rng)
        write_labelled(folder, f"{tile.image.stem}-copy{copy}", *view)

    copies = list(
        map_in_threads(write_copy, product(find_labelled(workspace.prepared / "train"), range(strengths.copies)))
    )
    print(f"Wrote {len(copies)} copies with {', '.join(strengths.stored)}. The trainer applies the other effects.")
