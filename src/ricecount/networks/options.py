"""Each network's switches. They are apart from the networks so that params.yaml is checked without loading torch."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError

from ricecount.errors import SettingError, explain
from ricecount.settings import Settings


class YoloRiceOptions(Settings):
    backbone: Literal["fasternet", "yolov8n", "mobilenetv3", "ghostnet", "shufflenet"] = "fasternet"
    heads: Literal[2, 3] = 2
    attention: Literal["none", "channel", "spatial", "both"] = "channel"


class LiteOptions(Settings):
    widths: list[PositiveInt] = Field([32, 48, 64, 96], min_length=4, max_length=4, description="At strides 4 to 32")
    depths: list[NonNegativeInt] = Field([2, 3, 1], min_length=3, max_length=3, description="Blocks at strides 8 to 32")


class TeacherOptions(Settings):
    backbone: str = Field("facebook/dinov2-small", description="A DINOv2 on Hugging Face, or its folder")
    feature_cache: str | None = Field(None, description="A folder that keeps the backbone's output for each sample")


COMPARED = ("yolov3", "yolov4-tiny", "yolov5n", "yolov5l", "yolov5x", "yolov7-tiny", "yolo26n", "ssd", "faster-rcnn")
NETWORKS: dict[str, Settings] = {
    "yolo-rice": YoloRiceOptions(),
    "yolo-rice-lite": LiteOptions(),
    "teacher": TeacherOptions(),
    "yolov8n": YoloRiceOptions(backbone="yolov8n", heads=3, attention="none"),
} | dict.fromkeys(COMPARED, Settings())


def options_of(network: str, changes: Mapping[str, Any]) -> Settings:
    if network not in NETWORKS:
        raise SettingError(f"there is no network {network!r}: choose {', '.join(NETWORKS)}")
    try:
        return NETWORKS[network].model_validate({**dict(NETWORKS[network]), **changes})
    except ValidationError as error:
        raise SettingError(f"options of {network}: {explain(error)}") from None
