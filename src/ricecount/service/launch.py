"""Starts the service in this process, after checking what a worker could report only with a traceback and a restart."""

import os
import signal
import socket
import tempfile
from pathlib import Path

from ricecount.bundle import Bundle
from ricecount.errors import SettingError
from ricecount.runtimes.choose import choose_device, open_runtime
from ricecount.service.config import Config, is_loopback
from ricecount.service.drift import read_baseline


def launch(
    bundle: Bundle, device: str, host: str, port: int, workers: int, baseline: Path | None, no_token: bool
) -> None:
    device, given = choose_device(device), Config.read()
    if device == "cpu":
        open_runtime(bundle, device)
    if baseline and read_baseline(baseline).model != bundle.label:
        print("The baseline is another model's, so only brightness and sharpness are watched for drift.")
    if not is_loopback(host) and not (given.token or given.no_token or no_token):
        raise SettingError(f"anyone who reaches {host} could use the service: set RICECOUNT_TOKEN, or add --no-token")
    check_port(host, port)

    with tempfile.TemporaryDirectory(prefix="ricecount-") as home:  # servers that shared a home would share metrics
        settings = {
            "BUNDLE": bundle.folder.resolve(),
            "BASELINE": baseline and baseline.resolve(),
            "NO_TOKEN": no_token,
            "LAUNCHER": os.getpid(),
        }
        os.environ.update({f"RICECOUNT_{name}": str(value) for name, value in settings.items() if value})
        os.environ.update(BENTOML_HOME=home, RICECOUNT_WORKERS=str(workers))
        import bentoml  # noqa: F401 - if the extra is missing, this is the name to report
        from bentoml_cli.cli import cli

        _stop_on_hangup()
        where = ["--host", host, "--port", str(port), "--working-dir", home]
        cli(["serve", "ricecount.service.api:Counting", *where, "--arg", f"device={device}"])


def _stop_on_hangup() -> None:
    """BentoML's process manager would take a closed terminal for a request to reload. `nohup` is honoured."""
    from circus.sighandler import SysHandler

    is_ignored = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    SysHandler.handle_hup = (lambda _: None) if is_ignored else SysHandler.quit


def check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise SettingError(f"cannot listen on port {port}: {error.strerror}") from None
