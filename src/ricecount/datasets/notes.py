"""What an import knows about its photos beyond their labels, kept in a `photos.csv` beside them."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ricecount.errors import LabelError, explain
from ricecount.labels.text import read_text
from ricecount.settings import Settings

NOTES = "photos.csv"
LEFT_OUT = "left-out.csv"  # the source's photos that were not imported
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


def write_left_out(folder: Path, reasons: Mapping[str, str]) -> None:
    with (folder / LEFT_OUT).open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows([("photo", "why"), *reasons.items()])


def read_left_out(data: Path) -> dict[str, str]:
    """Why imports left photos out, by the import's name and the photo's path in its source."""
    return {
        f"{path.parent.name}/{row.get('photo')}": f"not imported: {row.get('why')}"
        for path in sorted(data.glob(f"*/{LEFT_OUT}"))
        for row in csv.DictReader(io.StringIO(read_text(path)))
    }


def read_notes(data: Path) -> dict[str, Note]:
    """By each photo's path within `data`."""
    notes = {}
    for path in data.glob(f"*/{NOTES}"):
        with io.StringIO(read_text(path)) as file:
            for number, row in enumerate(csv.DictReader(file, restkey="extra cells"), 2):
                photo = row.pop("photo", "")
                try:
                    notes[f"{path.parent.name}/{photo}"] = Note.model_validate(row)
                except ValidationError as error:
                    raise LabelError(f"{path}, row {number}: {explain(error)}") from None
    return notes
