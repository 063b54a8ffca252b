"""The order in which the workers stop. It leans on how BentoML 1.4 joins them, which is why that version is capped."""

import json
import os
import signal
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlparse

from ricecount.service.metrics import live_api_workers


def outlive_the_api(runner: str) -> None:
    """All workers get SIGTERM at once, but the API still has requests to finish, and they need the runner."""
    stop = signal.getsignal(signal.SIGTERM)
    # BentoML deletes the folder of the runner's socket at that moment too, so the socket gets a second name.
    address = urlparse(json.loads(os.environ.get("BENTOML_RUNNER_MAP", "{}")).get(runner, ""))
    socket_file = Path(unquote(address.path)) if address.scheme == "file" else None
    spares = tempfile.TemporaryDirectory(prefix="ricecount-")
    if socket_file:
        with suppress(OSError):  # the file system has no such links
            Path(spares.name, "socket").hardlink_to(socket_file)

    def stop_when_drained() -> None:
        while live_api_workers():
            if socket_file and not socket_file.exists():
                with suppress(OSError):  # the deletion is still under way
                    socket_file.parent.mkdir(mode=0o700)
                    socket_file.hardlink_to(Path(spares.name, "socket"))
            time.sleep(0.02)
        spares.cleanup()
        if socket_file:
            with suppress(OSError):
                socket_file.unlink()
                socket_file.parent.rmdir()
        if callable(stop):
            stop(signal.SIGTERM, None)

    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=stop_when_drained, daemon=True).start())
