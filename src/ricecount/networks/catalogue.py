"""Networks by name."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file

from ricecount.bundle import CARD, WEIGHTS, Card
from ricecount.errors import ModelError
from ricecount.networks.contract import Detector
from ricecount.networks.lite import YoloRiceLite
from ricecount.networks.options import LiteOptions, TeacherOptions, YoloRiceOptions, options_of
from ricecount.networks.published import PublishedYolo
from ricecount.networks.teacher import Teacher
from ricecount.networks.tiny import YoloV4Tiny, YoloV7Tiny
from ricecount.networks.vgg import FasterRcnn, Ssd
from ricecount.networks.yolo_rice import YoloRice

WRITTEN_HERE: dict[str, Callable[[], Detector]] = {
    "faster-rcnn": FasterRcnn,
    "ssd": Ssd,
    "yolov4-tiny": YoloV4Tiny,
    "yolov7-tiny": YoloV7Tiny,
}


def build_network(name: str, changes: Mapping[str, Any]) -> Detector:
    options = options_of(name, changes)
    if isinstance(options, LiteOptions):
        return YoloRiceLite(options)
    if isinstance(options, TeacherOptions):
        return Teacher(options)
    if isinstance(options, YoloRiceOptions):
        return YoloRice(options)
    return WRITTEN_HERE[name]() if name in WRITTEN_HERE else PublishedYolo(name)


def read_trained(folder: Path) -> tuple[Card, Detector]:
    if missing := [name for name in (CARD, WEIGHTS) if not (folder / name).is_file()]:
        raise ModelError(f"{folder} is not a trained model: {missing[0]} is missing")
    card = Card.model_validate_json((folder / CARD).read_bytes())
    network = build_network(card.network, card.options)
    network.load_state_dict(load_file(folder / WEIGHTS))
    return card, network
