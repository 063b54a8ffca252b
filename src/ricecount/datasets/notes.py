"""What an import knows about its photos beyond their labels, kept in a `photos.csv` beside them."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ricecount.errors import LabelError, explain
from ricecount.settings import Settings

NOTES = "photos.csv"
CREDIT_FILE = "CREDIT.txt"  # what the photos show, who made them and their terms; it goes into model cards


class Note(Settings):
    group: str = ""  # photos with the same group stay in one part
    part: Literal["", "train", "val", "test"] = ""
    prelabelled: bool = False  # the labels are a model's, and nobody changed or confirmed them


def write_notes(folder: Path, notes: Mapping[str, Note]) -> None:
    with (folder / NOTES).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["photo", *Note.model_fields])
        writer.writeheader()
        writer.writerows({"photo": photo, **dict(note)} for photo, note in notes.items())


def read_notes(data: Path) -> dict[str, Note]:
    """By each photo's path within `data`."""
    notes = {}
    for path in data.glob(f"*/{NOTES}"):
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            for number, row in enumerate(csv.DictReader(file, restkey="extra cells"), 2):
                photo = row.pop("photo", "")
                try:
                    notes[f"{path.parent.name}/{photo}"] = Note.model_validate(row)
                except ValidationError as error:
                    raise LabelError(f"{path}, row {number}: {explain(error)}") from None
    return notes
