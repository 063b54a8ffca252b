"""The service's Prometheus metrics, summed over its API workers.

prometheus_client keeps them in one file a process, in the folder that BentoML names in the environment.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from ricecount.service.config import UPLOADS
from ricecount.service.work import Answer

CAUSES = {
    400: "bad_request",
    401: "no_token",
    403: "no_token",
    413: "too_large",
    415: "not_an_image",
    422: "bad_input",
    429: "queue_full",
    500: "internal",
    503: "runner_down",
}
STAGES = ("queue", "decode", "infer", "merge")
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.015, 0.025, 0.05, 0.1, 0.15, 0.25, 0.4, 0.6, 1, 1.5, 2.5, 5, 10, 30, 120)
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
        self.room = Gauge("ricecount_requests_limit", "Requests admitted at most", multiprocess_mode="livesum")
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


def live_api_workers() -> list[int]:
    """Only they keep gauges. Those of a dead one are dropped, or its requests would stay in flight for ever."""
    live = []
    for path in Path(os.environ["PROMETHEUS_MULTIPROC_DIR"]).glob("gauge_livemax_*.db"):
        pid = int(path.stem.rsplit("_", 1)[1])
        try:
            running = psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            running = False
        if running:
            live.append(pid)
        else:
            with suppress(FileNotFoundError):  # another worker got there first
                multiprocess.mark_process_dead(pid)
    return live


def exposition() -> bytes:
    live_api_workers()
    multiprocess.MultiProcessCollector(registry := CollectorRegistry())
    return generate_latest(registry)
