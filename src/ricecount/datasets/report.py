"""The validation report: one HTML file that shows each faulty photo, or a sample of sound ones."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from pathlib import Path

from ricecount.datasets.validate import Fault, Validation
from ricecount.errors import ImageError
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.labels.folder import LabelledPhoto
from ricecount.labels.rows import find_faults, to_boxes
from ricecount.labels.yolo import read_rows
from ricecount.results.overlay import draw_overlay

MOST_PICTURES, SAMPLE_PICTURES = 60, 8
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Data check</title>
<style>body{{font:15px system-ui;margin:2rem}} figure{{display:inline-block;vertical-align:top;width:420px;
margin:0 1.5rem 1.5rem 0;overflow-wrap:anywhere}} img{{max-width:100%}} li{{color:#a01040}}</style>
<h1>{verdict}</h1><p>{photos} labelled photos, {boxes} boxes. Sound boxes are cyan, faulty ones magenta.</p>{figures}"""


def write_report(path: Path, photos: Sequence[LabelledPhoto], result: Validation) -> None:
    by_photo: dict[LabelledPhoto, list[Fault]] = defaultdict(list)
    for fault in result.faults:
        by_photo[fault.photo].append(fault)
    shown = by_photo or {photo: [] for photo in photos[:: max(len(photos) // SAMPLE_PICTURES, 1)][:SAMPLE_PICTURES]}
    figures = [
        f"<figure>{_picture(photo, faults) if number < MOST_PICTURES else ''}<figcaption><b>{escape(photo.name)}</b>"
        f"<ul>{''.join(f'<li>{escape(fault.message)}' for fault in faults)}</ul></figcaption></figure>"
        for number, (photo, faults) in enumerate(shown.items())
    ]
    verdict = f"Faults: {len(result.faults)}" if result.faults else "No faults"
    page = PAGE.format(verdict=verdict, photos=len(photos), boxes=result.boxes, figures="".join(figures))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="replace")


def _picture(labelled: LabelledPhoto, faults: Sequence[Fault]) -> str:
    sound = [row for row in read_rows(labelled.labels) if not find_faults("", [row])]
    try:
        photo = Photo.open(labelled.image)
        faulty = to_boxes([fault.row for fault in faults if fault.row], photo.width, photo.height)
        picture = draw_overlay(photo, faulty, f"{len(sound)} sound", to_boxes(sound, photo.width, photo.height), 700)
    except ImageError:
        return ""
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(encode_jpeg(picture, 80)).decode()}">'
