"""Networks by name."""

from collections.abc import Callable, Mapping
from typing import Any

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
