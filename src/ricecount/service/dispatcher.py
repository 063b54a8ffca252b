"""The queue between an API worker and the runner."""

import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

import aiohttp
import anyio
from starlette.datastructures import UploadFile

from ricecount.bundle import Bundle
from ricecount.cores import photos_in_flight
from ricecount.service.config import MAX_PHOTO_BYTES, MAX_REQUESTS, Config
from ricecount.service.drift import read_baseline
from ricecount.service.metrics import Metrics
from ricecount.service.work import Answer, CountRequest, refusal


class Dispatcher:
    def __init__(self, config: Config, device: str, runner: Callable[[CountRequest], Awaitable[Answer]]) -> None:
        self.bundle, self.device, self.runner = Bundle.open(config.bundle), device, runner
        ranges = read_baseline(config.baseline).ranges_for(self.bundle.label) if config.baseline else {}
        self.metrics = Metrics(self.bundle.label, device, ranges)
        self.metrics.room.set(MAX_REQUESTS)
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
            answer = await self._ask(replace(options, name=upload.filename, data=await upload.read()))
        finally:
            self.turns.release()
        if answer.status == 200:
            self.metrics.record(answer)
        return answer

    async def _ask(self, request: CountRequest) -> Answer:
        """BentoML drops its connections every hundred calls. A dead runner is replaced, and a new try waits for it."""
        for pause in (0, 0.1, 0.5):
            await anyio.sleep(pause)
            try:
                return await self.runner(request)
            except aiohttp.ClientError as error:
                logging.getLogger("bentoml").warning("The runner did not answer: %r", error)
        return refusal(503, request.name, "the runner kept stopping while counting this photo")
