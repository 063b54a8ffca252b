"""What `rice` forgets when it is adapted to one kind of rice: `python -m benchmarks.forgetting DATA SCRATCH`.

DATA holds `rice-boxes` and `rice-heading`, as pipelines/rice/README.md describes. The model that the default
parameters train is measured, whether or not it would become the champion.
"""

import shutil
import sys
from pathlib import Path

import ricecount
from benchmarks.workspaces import MODEL, new_workspace, train
from ricecount.counting.counter import Counter
from ricecount.datasets.simulate import write_sample
from ricecount.evaluation.measures import measure
from ricecount.evaluation.run import try_on
from ricecount.labels.folder import LabelledPhoto, copy_labelled, find_labelled
from ricecount.pipeline.files import write_rows

RESULTS = Path(__file__).parent / "results"


def kinds_of_rice(data: Path, scratch: Path) -> dict[str, list[LabelledPhoto]]:
    if not (scratch / "simulated").exists():
        write_sample(scratch / "simulated", frames=4, width=1024, height=768, length=64)
    boxes = find_labelled(data / "rice-boxes")
    return {
        "hand-held": [photo for photo in boxes if not photo.image.name.startswith("DJI")],
        "drone": [photo for photo in boxes if photo.image.name.startswith("DJI")],
        "heading": find_labelled(data / "rice-heading"),
        "simulated": find_labelled(scratch / "simulated"),
    }


def main(data: Path, scratch: Path) -> None:
    kinds = kinds_of_rice(data, scratch)

    def row(adapted_to: str, counter: Counter) -> dict:
        scores = {kind: round(measure(try_on(counter, photos))["point_f1"], 3) for kind, photos in kinds.items()}
        return {"adapted_to": adapted_to} | scores

    rows = [row("nothing", ricecount.load("rice", "cpu"))]
    for kind, photos in kinds.items():
        shutil.rmtree(folder := scratch / f"adapted-{kind}", ignore_errors=True)
        new_workspace(folder)
        for photo in photos:
            copy_labelled(folder / "data", photo.image.stem, photo)
        train(folder, last="export")
        rows.append(row(kind, ricecount.load(folder / "models/exported" / MODEL, "cpu")))
        write_rows(RESULTS / "forgetting.csv", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
