"""The services that `ricecount serve` runs and `bentofile.yaml` packages: an API, and one runner behind it."""

import os
from typing import Any, Literal

import anyio
import bentoml
from pydantic import BaseModel

from ricecount.bundle import Bundle
from ricecount.counting.counter import Counter
from ricecount.service.admission import AdmissionControl
from ricecount.service.config import Config
from ricecount.service.dispatcher import Dispatcher
from ricecount.service.routes import app
from ricecount.service.shutdown import outlive_the_api
from ricecount.service.work import Answer, CountRequest, answer


class Arguments(BaseModel):
    device: Literal["cpu", "cuda"] = "cpu"


DEVICE, CONFIG = bentoml.use_arguments(Arguments).device, Config.read()
# BentoML labels its own metrics by raw path, so stray requests would grow them without bound.
COMMON = {"metrics": {"enabled": False}, "traffic": {"timeout": 900}}
RUNNERS: dict[str, dict[str, Any]] = {
    "cpu": {"name": "cpu_runner"},
    "cuda": {"name": "gpu_runner", "resources": {"gpu": 1}},
}


# Every declared service starts, so only the chosen runner is declared.
@bentoml.service(**RUNNERS[DEVICE], **COMMON, logging={"access": {"enabled": False}})
class Runner:
    def __init__(self) -> None:
        self.counter = Counter.open(Bundle.open(CONFIG.bundle), DEVICE)
        outlive_the_api(RUNNERS[DEVICE]["name"])

    @bentoml.api
    async def count(self, request: dict[str, Any]) -> dict[str, Any]:
        return vars(await anyio.to_thread.run_sync(answer, self.counter, CountRequest(**request)))


@bentoml.service(
    name="ricecount",
    workers=CONFIG.workers,
    # A container's loopback cannot be reached from outside. The middleware asks for a token on any other address.
    http={"host": "0.0.0.0" if os.environ.get("BENTOML_CONTAINERIZED") else "127.0.0.1"},
    image=bentoml.images.Image().python_packages("onnx", "torch", "torchvision<0.30") if DEVICE == "cuda" else None,
    **COMMON,
)
@bentoml.asgi_app(app)
class Counting:
    runner = bentoml.depends(Runner)

    def __init__(self) -> None:
        app.state.dispatcher = Dispatcher(CONFIG, DEVICE, self._ask)

    async def _ask(self, request: CountRequest) -> Answer:
        return Answer(**await self.runner.count(vars(request)))


Counting.add_asgi_middleware(AdmissionControl, config=CONFIG, metrics=lambda: app.state.dispatcher.metrics)  # type: ignore[attr-defined]
