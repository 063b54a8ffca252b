"""When an API worker stops. On a signal, uvicorn takes no more requests and waits for those in flight."""

import asyncio
import signal
from collections.abc import Callable
from types import FrameType

import psutil

from ricecount.service.config import Config
from ricecount.service.uploads import Uploads

LAST_UPLOAD_SECONDS = 8


def stop_in_order(config: Config, uploads: Uploads, quiet_for: Callable[[], float]) -> None:
    """`quiet_for` gives the seconds since the last count was answered."""
    loop, stop_uvicorn = asyncio.get_running_loop(), signal.getsignal(signal.SIGTERM)
    if not callable(stop_uvicorn):  # another program runs the service, and has its own way to stop it
        return

    def stop() -> None:
        uploads.end_within(LAST_UPLOAD_SECONDS)
        loop.call_later(max(config.linger - quiet_for(), 0), stop_uvicorn, signal.SIGTERM, None)

    def on_signal(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(stop)

    def follow(launcher: int) -> None:
        """A launcher that is killed cannot stop its workers, and they would hold the port."""
        if is_running(launcher):
            loop.call_later(0.5, follow, launcher)
        else:
            stop()

    signal.signal(signal.SIGTERM, on_signal)
    if config.launcher:
        follow(config.launcher)


def is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
