"""The queue between an API worker and its runner."""

import time
from dataclasses import replace

import anyio
from starlette.datastructures import UploadFile

from ricecount.bundle import Bundle
from ricecount.cores import photos_in_flight
from ricecount.service.config import MAX_PHOTO_BYTES, MAX_REQUESTS, RUNNERS, Config
from ricecount.service.drift import read_baseline
from ricecount.service.metrics import Metrics
from ricecount.service.supervisor import Supervisor, runner_command
from ricecount.service.work import Answer, CountRequest, refusal


class Dispatcher:
    def __init__(self, config: Config, device: str) -> None:
        self.bundle, self.device = Bundle.open(config.bundle), device
        ranges = read_baseline(config.baseline).ranges_for(self.bundle.label) if config.baseline else {}
        self.metrics = Metrics(self.bundle.label, device, ranges)
        self.metrics.room.set(MAX_REQUESTS)
        self.supervisor = Supervisor(runner_command(RUNNERS[device]), config.runner_timeout, self.metrics)
        self.turns = anyio.Semaphore(photos_in_flight())

    async def count(self, upload: UploadFile, options: CountRequest) -> Answer:
        """An upload waits in its temporary file, and is read into memory only when its turn has come."""
        if (upload.size or 0) > MAX_PHOTO_BYTES:
            return refusal(413, upload.filename, f"a photo may have {MAX_PHOTO_BYTES // 2**20} MB at most")
        arrived = time.perf_counter()
        with self.metrics.waiting.track_inprogress():
            await self.turns.acquire()
        try:
            self.metrics.stages.labels("queue").observe(time.perf_counter() - arrived)
            answer = await self.supervisor.count(replace(options, name=upload.filename, data=await upload.read()))
        finally:
            self.turns.release()
        if answer.status == 200:
            self.metrics.record(answer)
        return answer
