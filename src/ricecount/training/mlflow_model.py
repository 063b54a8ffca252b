"""A bundle as an MLflow model. MLflow stores this file itself, so no pickle is made or loaded."""

import json
from typing import Any

import mlflow

import ricecount


class PanicleCounter(mlflow.pyfunc.PythonModel):
    def load_context(self, context: Any) -> None:
        self.counter = ricecount.load(context.artifacts["bundle"])

    def predict(self, context: Any, model_input: list[bytes], params: Any = None) -> list[str]:
        """From the bytes of image files to the lines that `ricecount count --json` prints."""
        return [json.dumps(result.to_dict()) for result in self.counter.count_many(model_input)]


mlflow.models.set_model(PanicleCounter())
