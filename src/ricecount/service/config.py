"""What operators set, through the environment, and the service's limits."""

import ipaddress
import os
from pathlib import Path

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ricecount.errors import SettingError
from ricecount.settings import Settings

MAX_PHOTO_BYTES = 100 * 2**20
MAX_BATCH_BYTES, MAX_BATCH_PHOTOS = 1024 * 2**20, 100
FORM_BYTES = 2**16  # beside the photo
UPLOADS = {"/count": MAX_PHOTO_BYTES + FORM_BYTES, "/count/batch": MAX_BATCH_BYTES}
MAX_PIXELS = 120_000_000
MAX_REQUESTS = 16  # waiting or being counted, in each API worker
MAX_UPLOADS = 100  # still arriving, in each; one takes two of the 256 files that macOS lets a process open
RUNNERS = {"cpu": "cpu_runner", "cuda": "gpu_runner"}


class Config(Settings):
    """Each field is read from `RICECOUNT_NAME`."""

    bundle: Path = Path("models/champion")  # a Bento is served from its own folder, which holds the champion
    baseline: Path | None = None
    token: str = ""
    no_token: bool = False
    hosts: str = ""  # other names that a service without a token answers to, between commas
    workers: PositiveInt = 1
    client_timeout: PositiveFloat = 20
    runner_timeout: float = Field(15, ge=3)  # it spans several heartbeats
    linger: NonNegativeFloat = 0  # seconds between the last count and a stop, for Prometheus to read it
    launcher: int | None = None  # the process that the workers stop with

    @classmethod
    def read(cls) -> Config:
        given = {name: os.environ.get(f"RICECOUNT_{name.upper()}") for name in cls.model_fields}
        return cls.of(**{name: value for name, value in given.items() if value})


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        raise SettingError(f"the host must be an IP address, such as 127.0.0.1, not {host!r}") from None
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
