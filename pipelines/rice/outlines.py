"""Each labelled panicle's shape, from SAM 2 inside its box or from people's masks: for turning scenes, and to paste."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from marks import PANICLE, View, read_mask, read_views
from PIL import Image
from scenes import Scene, outline_of
from scipy.ndimage import find_objects
from sources import FOLDER, HERE, part_of, with_authors_boxes
from teach import read_taught

from ricecount.detections import Array
from ricecount.images.windows import cover
from ricecount.overlap import iob, iou
from ricecount.runtimes.choose import choose_device

SAM = "facebook/sam2.1-hiera-tiny"
SAM_WINDOW, BOXES_AT_ONCE = 896, 16
OUTLINED = HERE / "prepared" / "outlined"
SHORTEST_CUTOUT = 36  # pixels
LEAST_FIT = 0.7  # the IoU of a shape's extent with its box; with less, SAM took a leaf or only a part


def outline_all() -> None:
    for scene in _labelled_scenes():
        if scene.outlines and scene.name.startswith(("rice-boxes", "rice-heading", "rice-unlabelled/heading")):
            _outline(scene)
    for view in read_views("train") + read_views("tune"):
        if read_mask(view.photo) is not None:
            _cut_from_mask(view)


def read_scenes(parts: tuple[str, ...]) -> list[Scene]:
    def outlined(scene: Scene) -> Scene:
        stored = OUTLINED / scene.name / "outlines.json"
        if not stored.exists():
            return scene
        return replace(scene, outlines=list(map(np.array, json.loads(stored.read_text()))), is_outlined=True)

    return [outlined(scene) for scene in _labelled_scenes() if _part(scene.name) in parts]


def read_cutouts(parts: tuple[str, ...]) -> dict[str, list[list[Array]]]:
    """RGBA panicles by source, and within it by scene."""
    cutouts: dict[str, list[list[Array]]] = {}
    for folder in sorted({path.parent for path in OUTLINED.rglob("*.png") if path.is_file()}):
        name = folder.relative_to(OUTLINED).as_posix()
        panicles = [np.asarray(Image.open(path)) for path in sorted(folder.glob("*.png"))]
        if _part(name) in parts and len(panicles) >= 4:
            cutouts.setdefault(name.split("/")[0], []).append(panicles)
    return cutouts


def _part(scene_name: str) -> str:
    return part_of(FOLDER / scene_name.split()[0])


@cache
def _labelled_scenes() -> list[Scene]:
    taught = [view.scene().reduced() for view in read_taught()]
    return with_authors_boxes("rice-boxes") + with_authors_boxes("rice-heading") + taught


def _outline(scene: Scene) -> None:
    folder, boxes, outlines = OUTLINED / scene.name, scene.labels.boxes, list(scene.outlines)
    folder.mkdir(parents=True, exist_ok=True)
    for number, mask in _masks_in_boxes(scene):
        box, shape = boxes[number], outline_of(mask)
        low, high = shape.min(axis=0) - 0.5, shape.max(axis=0) + 0.5
        fit = iou(np.hstack([low, high]), box)
        if fit > LEAST_FIT / 2:  # stretched to the box, which is the label
            outlines[number] = box[:2] + (shape - low) / (high - low) * (box[2:] - box[:2])
        if fit > LEAST_FIT and (iob(box, boxes) > 0.4).sum() == 1:
            _save_cutout(folder / f"{number}.png", scene.pixels, mask)
    (folder / "outlines.json").write_text(json.dumps([outline.round(1).tolist() for outline in outlines]))


@torch.inference_mode()
def _masks_in_boxes(scene: Scene) -> Iterator[tuple[int, Array]]:
    processor, sam = _sam()
    labels, (height, width) = scene.labels, scene.pixels.shape[:2]
    for window in cover(width, height, SAM_WINDOW, 1.5 * scene.length):
        pixels, core = scene.pixels[window.slices], window.core
        numbers = np.flatnonzero(((labels.centres >= core[:2]) & (labels.centres < core[2:])).all(axis=1))
        if not len(numbers):
            continue
        boxes = labels[numbers].shifted(-window.x, -window.y).boxes.clip(0, pixels.shape[1::-1] * 2)
        given = processor(images=Image.fromarray(pixels), input_boxes=[boxes.tolist()], return_tensors="pt")
        given = given.to(sam.device)
        embeddings = sam.get_image_embeddings(given["pixel_values"])
        parts = given["input_boxes"].split(BOXES_AT_ONCE, dim=1)
        answers = (sam(image_embeddings=embeddings, input_boxes=part, multimask_output=False) for part in parts)
        logits = torch.cat([answer.pred_masks[0] for answer in answers]).cpu()
        for number, box, coarse in zip(numbers, boxes.round().astype(int), logits, strict=True):
            fine = torch.nn.functional.interpolate(coarse[None], pixels.shape[:2], mode="bilinear")[0, 0]
            mask, inside = np.zeros((height, width), bool), np.s_[box[1] : box[3], box[0] : box[2]]
            mask[window.slices][inside] = fine[inside] > 0
            if mask.any():
                yield number, mask


@cache
def _sam() -> tuple:
    from transformers import Sam2Model, Sam2Processor

    return Sam2Processor.from_pretrained(SAM), Sam2Model.from_pretrained(SAM, dtype=torch.float32).eval().to(
        choose_device("auto")
    )


def _cut_from_mask(view: View) -> None:
    """Only panicles that no other touches, since a mask does not tell those apart."""
    owners, pixels, boxes = view.owners(), view.pixels(), view.scene().labels.boxes
    panicles = read_mask(view.photo)[view.region.slices] == PANICLE
    numbers = [number for number, place in enumerate(find_objects(owners), 1) if place]
    for number, box in zip(numbers, boxes, strict=True):
        owned = owners == number
        if (iob(box, boxes) > 0.2).sum() == 1 and panicles[owned].mean() > 0.9:
            _save_cutout(OUTLINED / view.name / f"{number}.png", pixels, owned & panicles)


def _save_cutout(path: Path, pixels: Array, mask: Array) -> None:
    (place,) = find_objects(mask.astype(np.uint8))
    is_cut = any(side.start < 3 or side.stop > size - 3 for side, size in zip(place, mask.shape, strict=True))
    if max(mask[place].shape) >= SHORTEST_CUTOUT and not is_cut:
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.dstack([pixels[place], mask[place] * np.uint8(255)])).save(path)
