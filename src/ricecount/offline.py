"""The switches that keep our libraries from phoning home. They read them on import."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from platformdirs import user_cache_path

CACHE = user_cache_path("ricecount")

SWITCHES = {
    "BENTOML_DO_NOT_TRACK": "true",  # "1" is ignored
    "DVC_NO_ANALYTICS": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "ULTRALYTICS_API_KEY": "",  # an inherited key turns uploads on
    "YOLO_AUTOINSTALL": "0",
    "YOLO_CONFIG_DIR": str(CACHE),
    "YOLO_OFFLINE": "1",
}


def stay_offline() -> None:
    """For commands, training and serving. It affects this process and its children, never stored settings."""
    os.environ.update(SWITCHES)


@contextmanager
def switched_off(switch: str) -> Iterator[None]:
    """For the runtimes, which users' own programs load: their environment is put back."""
    theirs = os.environ.get(switch)
    os.environ[switch] = SWITCHES[switch]
    try:
        yield
    finally:
        if theirs is None:
            os.environ.pop(switch, None)
        else:
            os.environ[switch] = theirs
