"""Stops the pipeline on faulty photos or labels, and lists the sound ones with their groups."""

from pathlib import Path

from ricecount.datasets.notes import read_left_out, read_notes
from ricecount.datasets.report import write_report
from ricecount.datasets.simulate import outgrown_sample
from ricecount.datasets.validate import validate
from ricecount.errors import LabelError, listing, some
from ricecount.images.find import find_files, find_photos
from ricecount.labels.folder import LabelledPhoto, find_labelled
from ricecount.labels.yolo import is_label_file
from ricecount.pipeline.files import write_rows
from ricecount.pipeline.params import Params
from ricecount.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    data = Path(workspace.data.name)  # DVC runs stages at the root, and short paths read better in messages
    labelled, sample, report = find_labelled(data), outgrown_sample(data), workspace.reports / "validation.html"
    photos = [photo for photo in labelled if photo.image not in sample]
    result = validate(photos, read_notes(data))
    unpaired = _unpaired(data, labelled)
    repeats = {name: f"{number} rows that repeat a box" for name, number in result.repeats.items()}
    write_report(report, photos, result, unpaired | repeats | read_left_out(data))
    if result.faults:
        raise LabelError(f"{listing([fault.message for fault in result.faults])}\n{report} shows them all.")
    write_rows(workspace.members, [dict(member) for member in result.members])
    print(f"{len(photos)} photos with {result.boxes} boxes are sound.")
    if sample:
        print("The simulated sample is left out, now that there are other photos.")
    if left_out := [f"{name} ({why})" for name, why in (unpaired | repeats).items()]:
        print(f"Left out: {some(left_out)}. {report} names them all.")


def _unpaired(data: Path, labelled: list[LabelledPhoto]) -> dict[str, str]:
    paired = {path for photo in labelled for path in (photo.image, photo.labels)}
    photos = {str(path): "it has no label file" for path in find_photos(data) if path not in paired}
    return photos | {str(p): "it has no photo" for p in find_files(data) if p not in paired and is_label_file(p)}
