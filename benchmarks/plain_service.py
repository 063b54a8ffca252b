"""The peer of our service: BentoML around SAHI and YOLOv8n, as their guides would have it."""

import os
from pathlib import Path

import bentoml
from sahi import AutoDetectionModel
from sahi.predict import get_sliced_prediction


@bentoml.service(traffic={"timeout": 300})
class Plain:
    def __init__(self):
        self.detector = AutoDetectionModel.from_pretrained("ultralytics", model_path=os.environ["MODEL"], device="cpu")

    @bentoml.api
    def count(self, image: Path) -> dict:
        found = get_sliced_prediction(str(image), self.detector, 640, 640, verbose=0).object_prediction_list
        return {"count": len(found), "boxes": [[float(value) for value in each.bbox.to_xyxy()] for each in found]}
