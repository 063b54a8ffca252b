"""The service that `ricecount serve` runs and `bentofile.yaml` packages: an API, with a CPU or a GPU runner behind it.

The runner is the API's own child process. As a second BentoML service it would be stopped before the API has
finished, never replaced when it hangs, and on Windows it would take pickles from any program on a port.
"""

import os
from typing import Any, Literal

import bentoml
from pydantic import BaseModel

from ricecount.service.admission import AdmissionControl
from ricecount.service.config import RUNNERS, Config
from ricecount.service.connections import configure_uvicorn
from ricecount.service.dispatcher import Dispatcher
from ricecount.service.routes import app
from ricecount.service.stopping import stop_in_order
from ricecount.service.uploads import Uploads


class Arguments(BaseModel):
    device: Literal["cpu", "cuda"] = "cpu"


DEVICE, CONFIG = bentoml.use_arguments(Arguments).device, Config.read()
UPLOADS = Uploads(CONFIG.client_timeout)
NEEDS: dict[str, Any] = {}
if DEVICE == "cuda":
    NEEDS = {
        "resources": {"gpu": 1},
        "image": bentoml.images.Image().python_packages("onnx", "torch", "torchvision<0.30"),
    }

configure_uvicorn(CONFIG.client_timeout)


@bentoml.service(
    name="ricecount",
    workers=CONFIG.workers,
    labels={"runner": RUNNERS[DEVICE]},
    # A container's loopback cannot be reached from outside. The middleware asks for a token on any other address.
    http={"host": "0.0.0.0" if os.environ.get("BENTOML_CONTAINERIZED") else "127.0.0.1"},
    metrics={"enabled": False},  # they are labelled by raw path, so stray requests would grow them without bound
    traffic={"timeout": 900},
    **NEEDS,
)
@bentoml.asgi_app(app)
class Counting:
    def __init__(self) -> None:
        self.dispatcher = app.state.dispatcher = Dispatcher(CONFIG, DEVICE)
        stop_in_order(CONFIG, UPLOADS, self.dispatcher.metrics.quiet_for)

    async def __is_ready__(self) -> bool:
        return self.dispatcher.supervisor.is_ready

    @bentoml.on_shutdown
    def stop_runner(self) -> None:
        self.dispatcher.supervisor.stop()


Counting.add_asgi_middleware(  # type: ignore[attr-defined]
    AdmissionControl, config=CONFIG, uploads=UPLOADS, metrics=lambda: app.state.dispatcher.metrics
)
