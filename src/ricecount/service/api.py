"""The service that `ricecount serve` runs and `bentofile.yaml` packages."""

import os
from pathlib import Path

import anyio
import bentoml

from ricecount.bundle import Bundle
from ricecount.counting.counter import Counter, photos_in_flight
from ricecount.service.routes import app

MOST_REQUESTS = 64


@bentoml.service(
    name="ricecount", http={"host": "127.0.0.1"}, traffic={"max_concurrency": MOST_REQUESTS, "timeout": 300}
)
@bentoml.asgi_app(app)
class Counting:
    def __init__(self) -> None:
        # A Bento is served from its own folder, which holds the champion.
        bundle = Bundle.open(Path(os.environ.get("RICECOUNT_BUNDLE", "models/champion")))
        app.state.counter = Counter.open(bundle, os.environ.get("RICECOUNT_DEVICE", "auto"))
        app.state.turns = anyio.Semaphore(photos_in_flight())
