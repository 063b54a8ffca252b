"""The validation report: one HTML file that shows each fault, or a sample of sound photos, and what was left out."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ricecount.datasets.validate import Fault, Validation
from ricecount.detections import Array, Detections
from ricecount.errors import ImageError
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.labels.folder import LabelledPhoto
from ricecount.labels.rows import Row, find_faults, to_boxes
from ricecount.labels.yolo import read_rows
from ricecount.results.overlay import FOUND, draw_caption, draw_overlay

MOST_PICTURES, SAMPLE_PICTURES = 400, 8
CROP_SIDE, BEYOND = 300, (70, 70, 70)
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Data check</title>
<style>body{{font:15px system-ui;margin:2rem;overflow-wrap:anywhere}} h2{{font-size:17px}} img{{max-width:100%}}
figure{{display:inline-block;vertical-align:top;width:420px;margin:0 1.5rem 1.5rem 0}}
.fault{{width:300px;color:#a01040}}</style>
<h1>{verdict}</h1><p>{photos} labelled photos, {boxes} boxes. Sound boxes are cyan, faulty ones magenta, and grey is
beyond the photo.{cut}</p>{figures}{left_out}"""


def write_report(path: Path, photos: Sequence[LabelledPhoto], result: Validation, left_out: Mapping[str, str]) -> None:
    """`left_out` gives the reason for each file that is not used."""
    by_photo: dict[LabelledPhoto, list[Fault]] = defaultdict(list)
    for fault in result.faults:
        by_photo[fault.photo].append(fault)
    sections, room = [], MOST_PICTURES
    for photo, faults in by_photo.items():
        sections.append(f"<h2>{escape(photo.name)}</h2>{_figures(photo, faults, room)}")
        room -= len(faults)
    sample = [] if by_photo else photos[:: max(len(photos) // SAMPLE_PICTURES, 1)][:SAMPLE_PICTURES]
    sections += [_figure(_whole(photo, Photo.open(photo.image)), photo.name) for photo in sample]
    names = "".join(f"<li>{escape(name)}: {escape(why)}" for name, why in left_out.items())
    page = PAGE.format(
        verdict=f"Faults: {len(result.faults)}" if result.faults else "No faults",
        photos=len(photos),
        boxes=result.boxes,
        cut=f" The first {MOST_PICTURES} faults have pictures." if room < 0 else "",
        figures="".join(sections),
        left_out=f"<h1>Left out: {len(left_out)}</h1><ul>{names}</ul>" if left_out else "",
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", errors="replace")


def _figures(labelled: LabelledPhoto, faults: Sequence[Fault], room: int) -> str:
    """A crop for each fault that has a place, after the whole photo."""
    whole, crops = None, {}
    try:
        if room > 0:
            whole = _whole(labelled, photo := Photo.open(labelled.image))
            picture = Image.fromarray(photo.pixels())
            crops = {fault: _crop(picture, fault.row) for fault in faults[:room] if fault.row and fault.row.is_shape}
    except ImageError:
        pass  # that is among the faults
    figures = [_figure(crops.get(fault), fault.message, "fault") for fault in faults]
    return "".join([_figure(whole, "") if whole else "", *figures])


def _whole(labelled: LabelledPhoto, photo: Photo) -> Image.Image:
    sound = to_boxes(
        [row for row in read_rows(labelled.labels) if not find_faults("", [row])], photo.width, photo.height
    )
    return draw_overlay(photo, Detections.certain([]), f"{len(sound)} sound", sound, 700)


def _crop(picture: Image.Image, row: Row) -> Image.Image:
    """Around the box and the nearest part of the photo. A box that is far outside is drawn nearer."""
    size = np.array(picture.size)
    corners: Array = np.sort(np.clip(np.reshape(row.box, (2, 2)), -0.3, 1.3), axis=0) * size
    shown = np.vstack([corners, corners.clip(0, size)])
    side = max(1.6 * np.ptp(shown, axis=0).max(), 160)
    left, top = start = (shown.min(axis=0) + shown.max(axis=0) - side) / 2
    step = side / CROP_SIDE
    placing = (step, 0, left, 0, step, top)
    crop = picture.transform(
        (CROP_SIDE,) * 2, Image.Transform.AFFINE, placing, Image.Resampling.BILINEAR, fillcolor=BEYOND
    )
    # The line lies outside the box, so that one without area shows too.
    outline = (corners - start) / step + [[-4], [4]]
    ImageDraw.Draw(crop).rectangle(outline.ravel().tolist(), outline=FOUND, width=3)
    draw_caption(crop, row.place)
    return crop


def _figure(picture: Image.Image | None, caption: str, kind: str = "") -> str:
    data = picture and base64.b64encode(encode_jpeg(picture, 80)).decode()
    image = f'<img alt="" src="data:image/jpeg;base64,{data}">' if data else ""
    return f'<figure class="{kind}">{image}<figcaption>{escape(caption)}</figcaption></figure>'
