"""Stops the pipeline on faulty photos or labels, and lists the sound ones with their groups."""

from pathlib import Path

from ricecount.datasets.notes import read_notes
from ricecount.datasets.report import write_report
from ricecount.datasets.simulate import outgrown_sample
from ricecount.datasets.validate import validate
from ricecount.errors import LabelError, listing
from ricecount.images.find import find_photos
from ricecount.labels.folder import find_labelled
from ricecount.pipeline.files import write_rows
from ricecount.pipeline.params import Params
from ricecount.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    data = Path(workspace.data.name)  # DVC runs stages at the root, and short paths read better in messages
    labelled, sample, report = find_labelled(data), outgrown_sample(data), workspace.reports / "validation.html"
    photos = [photo for photo in labelled if photo.image not in sample]
    result = validate(photos, read_notes(data))
    write_report(report, photos, result)
    if result.faults:
        raise LabelError(f"{listing([fault.message for fault in result.faults])}\n{report} shows them all.")
    write_rows(workspace.members, [dict(member) for member in result.members])
    print(f"{len(photos)} photos with {result.boxes} boxes are sound.")
    if sample:
        print("The simulated sample is left out, now that there are other photos.")
    if unlabelled := len(find_photos(data)) - len(labelled):
        print(f"{unlabelled} photos have no label file and are left out.")
