"""An API worker's side of its runner: it starts one, hands it photos, and replaces it when it dies or hangs."""

import asyncio
import itertools
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, cast

from ricecount.digest import PACKAGE
from ricecount.service.metrics import Metrics
from ricecount.service.work import Answer, CountRequest, refusal

START_SECONDS = 300  # importing PyTorch from a slow disk takes minutes
PHOTO_SECONDS = 300  # for a runner that works and never finishes
RETRIES = 2

log = logging.getLogger("bentoml")


def runner_command(name: str) -> list[str]:
    return [sys.executable, "-P", "-m", "ricecount.service.runner", name]


def _widen(pipe: IO[bytes]) -> None:
    """After each pipeful of a photo, the runner waits its turn among the counting threads."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # beyond this user's limit
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)


class RunnerProcess:
    """Its pipes are served by threads, since the event loop that Windows needs here cannot wait on one."""

    def __init__(self, command: Sequence[str]) -> None:
        environment = dict(os.environ)
        if PACKAGE.parent.name != "site-packages":  # a Bento carries the package, and does not install it
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.getenv("PYTHONPATH")]))
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self.requests, self.replies = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        _widen(self.requests)
        self.writer, self.reader = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self.numbers = itertools.count()
        self.awaited: dict[int, asyncio.Future[Answer | None]] = {}

    async def ask(self, request: CountRequest) -> Answer | None:
        """None if the process ends first."""
        number = next(self.numbers)
        self.awaited[number] = asyncio.get_running_loop().create_future()
        self.writer.submit(self._write, number, request)  # if that fails, so does the reading
        try:
            return await asyncio.wait_for(self.awaited[number], PHOTO_SECONDS)
        except TimeoutError:
            self.process.kill()
            return refusal(503, request.name, f"this photo was not counted within {PHOTO_SECONDS} s")
        finally:
            del self.awaited[number]

    async def listen(self) -> None:
        """Waits for one answer or heartbeat."""
        if message := await asyncio.wrap_future(self.reader.submit(pickle.load, self.replies)):
            self._deliver(*message)

    def end(self) -> None:
        self.process.kill()
        self.writer.submit(self.requests.close)
        self.reader.submit(self.replies.close)
        self.reader.submit(self.process.wait)
        for threads in (self.writer, self.reader):
            threads.shutdown(wait=False)
        for number in self.awaited:
            self._deliver(number, None)

    def _write(self, number: int, request: CountRequest) -> None:
        pickle.dump((number, request), self.requests)
        self.requests.flush()

    def _deliver(self, number: int, answer: Answer | None) -> None:
        if (awaited := self.awaited.get(number)) and not awaited.done():
            awaited.set_result(answer)


class Supervisor:
    def __init__(self, command: Sequence[str], timeout: float, metrics: Metrics) -> None:
        """A runner that is silent for `timeout` seconds is replaced. After a third of that, it is not ready."""
        self.command, self.timeout, self.metrics = command, timeout, metrics
        self.runner, self.is_ready = RunnerProcess(command), False
        self._retrying = asyncio.Lock()
        self._watching = asyncio.create_task(self._watch())

    async def count(self, request: CountRequest) -> Answer:
        if answer := await self.runner.ask(request):
            return answer
        async with self._retrying:  # one at a time, so that a photo that kills runners fails alone
            for _ in range(RETRIES):
                if answer := await self.runner.ask(request):
                    return answer
        return refusal(503, request.name, "the runner kept stopping while counting this photo")

    def stop(self) -> None:
        self._watching.cancel()
        self.runner.end()

    async def _watch(self) -> None:
        while True:
            try:
                await self._follow_runner()
            except TimeoutError:
                log.warning("The runner hangs, and is replaced.")
            except EOFError, OSError, pickle.UnpicklingError:
                log.warning("The runner stopped, and is replaced.")
            self._note(is_ready=False)
            self.metrics.replaced.inc()
            await self._replace_runner()

    async def _follow_runner(self) -> None:
        await asyncio.wait_for(self.runner.listen(), START_SECONDS)
        while True:
            self._note(is_ready=True)
            doubt = asyncio.get_running_loop().call_later(self.timeout / 3, self._note, False)
            try:
                await asyncio.wait_for(self.runner.listen(), self.timeout)
            finally:
                doubt.cancel()

    async def _replace_runner(self) -> None:
        old = self.runner
        old.process.kill()
        while self.runner is old:
            await asyncio.sleep(0.5)  # a runner that cannot start must not take a whole core
            with suppress(OSError):  # the machine is out of memory or files for now
                self.runner = RunnerProcess(self.command)
        old.end()

    def _note(self, is_ready: bool) -> None:
        self.is_ready = is_ready
        self.metrics.runner_up.set(is_ready)
