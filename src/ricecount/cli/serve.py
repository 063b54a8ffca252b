from typing import Annotated

from typer import Option

import ricecount
from ricecount.cli.options import BaselineFile, Device, Model, Port


def serve(
    model: Model = ricecount.DEFAULT_MODEL,
    port: Port = 3000,
    host: Annotated[str, Option(help="Any address but loopback needs RICECOUNT_TOKEN or --no-token.")] = "127.0.0.1",
    device: Device = "auto",
    baseline: BaselineFile = None,
    workers: Annotated[int, Option(min=1, help="Processes that receive uploads, each with a runner.")] = 1,
    no_token: Annotated[bool, Option("--no-token", help="Let anyone who reaches the host use the service.")] = False,
) -> None:
    """Serve the portal, POST /count, /metrics and /readyz."""
    from ricecount.locate import find_bundle
    from ricecount.service.launch import launch

    launch(find_bundle(model), device, host, port, workers, baseline, no_token)
