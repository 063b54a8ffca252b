"""The switches that keep our libraries from phoning home. They read them on import."""

import os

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
    """Affects this process and its children, never the user's stored settings."""
    os.environ.update(SWITCHES)
