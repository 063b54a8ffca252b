"""Networks by name."""

from collections.abc import Mapping
from typing import Any

from ricecount.networks.contract import Detector
from ricecount.networks.lite import YoloRiceLite
from ricecount.networks.options import LiteOptions, options_of
from ricecount.networks.yolo_rice import YoloRice


def build_network(name: str, changes: Mapping[str, Any]) -> Detector:
    options = options_of(name, changes)
    return YoloRiceLite(options) if isinstance(options, LiteOptions) else YoloRice(options)
