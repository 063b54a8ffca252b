"""The service's Prometheus metrics, summed over its API workers.

prometheus_client keeps them in one file a process, in the folder that BentoML names in the environment.
"""

import math
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from ricecount.service.config import UPLOADS
from ricecount.service.stopping import is_running
from ricecount.service.work import Answer

CAUSES = {
    400: "bad_request",
    401: "no_token",
    403: "no_token",
    408: "stalled_upload",
    413: "too_large",
    415: "not_an_image",
    422: "bad_input",
    429: "queue_full",
    500: "internal",
    503: "runner_down",
}
STAGES = ("queue", "decode", "infer", "merge")
# A percentile is known only to its bucket, so each is at most a third wider than the last.
TENFOLD = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
SECONDS = (*(round(step * 10.0**power, 5) for power in range(-3, 2) for step in TENFOLD), 100, 120, 300, 900)
SHARES = tuple(step / 20 for step in range(1, 21))
SIGNAL_BUCKETS = {
    "brightness": SHARES,
    "sharpness": SHARES,
    "score": SHARES,
    "box_length": (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 128, 192, 256),
}


class Metrics:
    def __init__(self, model: str, device: str, ranges: Mapping[str, tuple[float, float]]) -> None:
        self.ranges = ranges
        self.requests = Histogram("ricecount_request_seconds", "Requests", ["endpoint", "status"], buckets=SECONDS)
        self.stages = Histogram("ricecount_stage_seconds", "A photo's time in each stage", ["stage"], buckets=SECONDS)
        self.errors = Counter("ricecount_errors", "Refused requests, and failed photos of a batch", ["cause"])
        self.photos = Counter("ricecount_photos", "Photos counted", ["model"]).labels(model)
        self.panicles = Counter("ricecount_panicles", "Panicles counted", ["model"]).labels(model)
        self.megapixels = Counter("ricecount_megapixels", "Megapixels counted")
        self.unusual = Counter("ricecount_unusual_photos", "Photos outside the baseline's range", ["signal"])
        self.signals = {
            name: Histogram(f"ricecount_photo_{name}", f"Each photo's {name}", buckets=buckets)
            for name, buckets in SIGNAL_BUCKETS.items()
        }
        self.waiting = Gauge("ricecount_queue_depth", "Photos waiting for the runner", multiprocess_mode="livesum")
        self.admitted = Gauge("ricecount_requests_in_flight", "Requests admitted", multiprocess_mode="livesum")
        self.arriving = Gauge("ricecount_uploads_arriving", "Uploads still arriving", multiprocess_mode="livesum")
        self.room = Gauge("ricecount_requests_limit", "Requests admitted at most", multiprocess_mode="livesum")
        self.runner_up = Gauge("ricecount_runner_up", "Whether every runner answers", multiprocess_mode="livemin")
        self.replaced = Counter("ricecount_runners_replaced", "Runners that died or hung")
        self._last_request = -math.inf
        Gauge("ricecount_start_time_seconds", "When the counters were zero", multiprocess_mode="min").set(time.time())
        model_info = Gauge("ricecount_model_info", "The served model", ["model", "device"], multiprocess_mode="livemax")
        model_info.labels(model, device).set(1)
        # A rate misses the first step of a series that did not start at zero.
        for endpoint in UPLOADS:
            self.requests.labels(endpoint, 200)
        for stage in STAGES:
            self.stages.labels(stage)
        for cause in CAUSES.values():
            self.errors.labels(cause)
        for signal in ranges:
            self.unusual.labels(signal)

    def record_request(self, endpoint: str, status: int, seconds: float) -> None:
        self.requests.labels(endpoint, status).observe(seconds)
        self.record_if_error(status)
        self._last_request = time.monotonic()

    def quiet_for(self) -> float:
        return time.monotonic() - self._last_request

    def record_if_error(self, status: int) -> None:
        if status in CAUSES:
            self.errors.labels(CAUSES[status]).inc()

    def record(self, answer: Answer) -> None:
        self.photos.inc()
        self.panicles.inc(answer.panicles)
        self.megapixels.inc(answer.pixels / 1e6)
        for stage, seconds in answer.seconds.items():
            self.stages.labels(stage).observe(seconds)
        for name, value in answer.signals.items():
            self.signals[name].observe(value)
            if name in self.ranges and not self.ranges[name][0] <= value <= self.ranges[name][1]:
                self.unusual.labels(name).inc()


def exposition() -> bytes:
    # The gauges of a dead worker are dropped, or its requests would stay in flight for ever.
    for path in Path(os.environ["PROMETHEUS_MULTIPROC_DIR"]).glob("gauge_livemax_*.db"):
        if not is_running(pid := int(path.stem.rsplit("_", 1)[1])):
            with suppress(OSError):  # another worker got there first, or is reading them on Windows
                multiprocess.mark_process_dead(pid)
    multiprocess.MultiProcessCollector(registry := CollectorRegistry())
    return generate_latest(registry)
