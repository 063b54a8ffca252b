from pathlib import Path
from typing import Annotated

from typer import Option

import ricecount
from ricecount.cli.options import BaselineFile, Device, Model, Port


def monitor(
    model: Model = ricecount.DEFAULT_MODEL,
    port: Port = 3000,
    prometheus_port: Port = 9090,
    device: Device = "auto",
    baseline: BaselineFile = None,
    history: Annotated[Path, Option(help="Where Prometheus keeps its data.")] = Path(".prometheus"),
) -> None:
    """Serve on loopback beside a Prometheus with the alerts and a dashboard."""
    from ricecount.locate import find_bundle
    from ricecount.pipeline.template import TEMPLATE
    from ricecount.service.launch import launch
    from ricecount.service.prometheus import HOST, watching

    bundle, own = find_bundle(model), Path("monitoring")
    with watching(own if (own / "prometheus.yml").exists() else TEMPLATE / own, port, prometheus_port, history):
        print(
            f"Portal:    http://{HOST}:{port}\nDashboard: http://{HOST}:{prometheus_port}/user/dashboard.html",
            flush=True,
        )
        launch(bundle, device, HOST, port, 1, baseline, no_token=False)
