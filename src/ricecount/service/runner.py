"""The runner: the process that holds the model, on the CPU or a GPU. `python -m ricecount.service.runner NAME`.

It reads pickled pairs of a number and a request from its standard input, and writes pairs of that number and an
answer. Only its API worker holds those pipes, so it listens nowhere, and ends when that worker does.
"""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO

from ricecount.bundle import Bundle
from ricecount.cores import photos_in_flight
from ricecount.counting.counter import Counter
from ricecount.errors import RicecountError
from ricecount.service.config import RUNNERS, Config
from ricecount.service.work import Answer, CountRequest, answer, refusal

HEARTBEAT_SECONDS = 0.5
LEAST_WORK = 0.005  # seconds of processor time between heartbeats; threads that wait for each other use less


class Runner:
    def __init__(self, counter: Counter, device: str, replies: BinaryIO) -> None:
        self.counter, self.device, self.replies = counter, device, replies
        self.in_hand: set[int] = set()
        self._writing = threading.Lock()

    def serve(self, requests: BinaryIO) -> None:
        threading.Thread(target=self._beat, daemon=True).start()
        pool = ThreadPoolExecutor(photos_in_flight())
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                pool.submit(self._count, *pickle.load(requests))

    def _count(self, number: int, request: CountRequest) -> None:
        self.in_hand.add(number)
        try:
            answered = answer(self.counter, request)
        except Exception as error:
            traceback.print_exc()
            if self.device == "cuda" and isinstance(error, RuntimeError):
                os._exit(1)  # after a CUDA fault, only a new process can use the GPU
            answered = refusal(500, request.name, "counting failed: the service's log says why")
        self._reply((number, answered))
        self.in_hand.remove(number)

    def _beat(self) -> None:
        """Silence tells the API of a hang: the process is frozen, or has photos and does no work on them."""
        used = time.process_time()
        while True:
            before, used = used, time.process_time()
            if not self.in_hand or used - before > LEAST_WORK:
                self._reply(None)
            time.sleep(HEARTBEAT_SECONDS)

    def _reply(self, message: tuple[int, Answer] | None) -> None:
        with self._writing, suppress(OSError):  # the API is gone, and the input is about to end
            pickle.dump(message, self.replies)
            self.replies.flush()


def main(name: str) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # the API gets them too, and needs us to finish its requests
        signal.signal(stop, signal.SIG_IGN)
    # The pipes move aside, so that a library that prints cannot garble them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    device = next(device for device, runner in RUNNERS.items() if runner == name)
    try:
        counter = Counter.open(Bundle.open(Config.read().bundle), device)
    except RicecountError as error:
        sys.exit(f"Error: {error}")
    Runner(counter, device, replies).serve(requests)
    os._exit(0)  # nobody waits for the photos in hand


if __name__ == "__main__":
    main(sys.argv[1])
