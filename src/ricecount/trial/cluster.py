"""Hands units of work to Dask. Workers read the same files, under the same paths, as this machine."""

import logging
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from distributed import Client, Future, KilledWorker

from ricecount import __version__
from ricecount.bundle import Bundle
from ricecount.cores import Spread
from ricecount.counting.counter import Counter
from ricecount.errors import ModelError, SettingError

CONNECT_SECONDS = 10
AHEAD = 4  # units that are handed out for each of the cluster's threads


@dataclass(frozen=True)
class _SharedCounter(Counter):
    """Travels as the place of its bundle, which each worker opens once."""

    place: tuple[Path, str] = (Path(), "")

    def __reduce__(self) -> tuple[Any, ...]:
        return _FarCounter, (*self.place, self.model, __version__)


@dataclass(frozen=True)
class _FarCounter:
    """Opens the model on first use: the scheduler unpacks tasks too, and needs none."""

    folder: Path
    device: str
    label: str
    version: str

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        with _opening:
            return getattr(_open(self), name)


_opening = Lock()


@lru_cache(2)
def _open(wanted: _FarCounter) -> Counter:
    counter = Counter.open(Bundle.open(wanted.folder), wanted.device)
    if (counter.model, __version__) != (wanted.label, wanted.version):
        raise ModelError(
            f"a worker has {counter.model} and ricecount {__version__}, not {wanted.label} and {wanted.version}"
        )
    return counter


@contextmanager
def on_cluster(address: str, bundle: Bundle, device: str) -> Iterator[tuple[Counter, Spread]]:
    """A counter that can be sent to workers, and the way to send work. Dask repeats what a lost worker was doing."""
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"no Dask scheduler answers at {address}: {error}") from None

    def spread(function: Callable[[Any], Any], items: Iterable[Any], at_once_here: int) -> Iterator[Any]:
        pending: deque[Future[Any]] = deque()
        try:
            for item in items:
                pending.append(client.submit(_call, function, _Opaque(item), pure=False))
                while len(pending) > AHEAD * max(sum(client.nthreads().values()), 1):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except KilledWorker:
            raise SettingError("one unit of work stopped several workers in turn: give them more memory") from None

    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        here = Counter.open(bundle, "cpu")  # it only finds a mosaic's scale, and a login node has no GPU
        yield _SharedCounter(**vars(here), place=(bundle.folder.absolute(), device)), spread


class _Opaque:
    """Dask would take lists and dataclasses apart in search of its own objects."""

    def __init__(self, item: Any) -> None:
        self.item = item


def _call(function: Callable[[Any], Any], argument: _Opaque) -> Any:
    return function(argument.item)
