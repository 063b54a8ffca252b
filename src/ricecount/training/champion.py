"""Which model is deployed. The champion is a DVC-tracked bundle, and MLflow's alias mirrors it."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ricecount.bundle import Bundle
from ricecount.counting.counter import Counter
from ricecount.evaluation.measures import measure
from ricecount.evaluation.run import try_on
from ricecount.labels.folder import LabelledPhoto, find_labelled
from ricecount.training.registry import Registry
from ricecount.workspace import Workspace

AS_ACCURATE = 1.03
AS_FAST = 1.2  # timings closer than this are noise


@dataclass(frozen=True)
class Entry:
    bundle: Bundle
    rmse: float
    seconds: float


def contest(bundles: Sequence[Bundle], workspace: Workspace) -> list[Entry]:
    validation = find_labelled(workspace.prepared / "val")
    entries = [_enter(bundle, validation) for bundle in bundles]
    for entry in entries:
        print(f"{entry.bundle.label}: validation count RMSE {entry.rmse:.2f}, {1000 * entry.seconds:.0f} ms")
    return entries


def _enter(bundle: Bundle, validation: Sequence[LabelledPhoto]) -> Entry:
    """Scores a model on today's validation photos, and times it on a picture of fixed size."""
    counter = Counter.open(bundle, "cpu")
    error = measure(try_on(counter, validation))["block_rmse"]
    assert error is not None
    picture, timings = np.zeros((2048, 2048, 3), np.uint8), []
    for _ in range(5):
        start = time.perf_counter()
        counter.count(picture, counter.geometry.scale)
        timings.append(time.perf_counter() - start)
    return Entry(bundle, error, min(timings))


def winner(entries: Sequence[Entry]) -> Entry:
    """The least count error wins; within 3% of it, the faster. The first entry wins a tie."""
    accurate = [entry for entry in entries if entry.rmse <= AS_ACCURATE * min(e.rmse for e in entries)]
    fast = [entry for entry in accurate if entry.seconds <= AS_FAST * min(e.seconds for e in accurate)]
    return min(fast, key=lambda entry: entry.rmse)


def make_champion(bundle: Bundle, registry: Registry) -> str:
    """Makes the bundle the champion, and returns its registered version."""
    version, champion = registry.name_champion(bundle), registry.workspace.champion
    if bundle.folder != champion:
        incoming = champion.with_name("champion.partial")
        shutil.rmtree(incoming, ignore_errors=True)
        shutil.copytree(bundle.folder, incoming)
        if champion.exists():
            shutil.rmtree(champion)
        incoming.rename(champion)
    return version
