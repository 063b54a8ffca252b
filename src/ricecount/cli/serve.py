import os
import socket
import tempfile
from typing import Annotated

import typer

import ricecount
from ricecount.cli.options import Device, Model
from ricecount.errors import SettingError

HOST = "127.0.0.1"


def serve(
    model: Model = ricecount.DEFAULT_MODEL,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 3000,
    device: Device = "auto",
) -> None:
    """Serve POST /count, /metrics and /readyz on this machine's loopback address."""
    from ricecount.locate import find_bundle
    from ricecount.runtimes.choose import open_runtime

    # Faults found here get a message. In a worker they would get a traceback and a restart.
    bundle = find_bundle(model)
    open_runtime(bundle, device)
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise SettingError(f"cannot listen on port {port}: {error.strerror}") from None

    with tempfile.TemporaryDirectory(prefix="ricecount-") as home:  # servers that shared a home would share metrics
        os.environ.update(BENTOML_HOME=home, RICECOUNT_BUNDLE=str(bundle.folder.resolve()), RICECOUNT_DEVICE=device)
        import bentoml  # noqa: F401 - if the extra is missing, this is the name to report
        from bentoml_cli.cli import cli

        cli(["serve", "ricecount.service.api:Counting", "--host", HOST, "--port", str(port), "--working-dir", home])
