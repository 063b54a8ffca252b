"""Uploads that are still arriving. They hold no place in the queue, and each must keep coming."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from ricecount.service.config import MAX_UPLOADS

SLOWEST_RATE = 2048  # bytes a second
STALLED_SECONDS = 1


class Upload:
    """Each byte puts its deadline off a little, and never further than `timeout` ahead."""

    def __init__(self, receive: Receive, limit: int, timeout: float) -> None:
        self._receive, self.limit, self.timeout = receive, limit, timeout
        self.received, self.last_call = 0, math.inf
        self.deadline = anyio.current_time() + timeout
        self._waiting = anyio.CancelScope()

    async def receive(self) -> Message:
        with anyio.CancelScope(deadline=min(self.deadline, self.last_call)) as self._waiting:
            message = await self._receive()
        if self._waiting.cancelled_caught:
            raise HTTPException(408, "the upload stalled, or came too slowly", {"Connection": "close"})
        size = len(message.get("body", b""))
        self.received += size
        if self.received > self.limit:  # a chunked upload does not say its length beforehand
            raise too_large(self.limit)
        self.deadline = min(self.deadline + size / SLOWEST_RATE, anyio.current_time() + self.timeout)
        return message

    def end_by(self, moment: float) -> None:
        self.last_call = moment
        self._waiting.deadline = min(self._waiting.deadline, moment)


class Uploads:
    def __init__(self, timeout: float) -> None:
        self.timeout, self.last_call = timeout, math.inf
        self.arriving: set[Upload] = set()

    @contextmanager
    def one_more(self, receive: Receive, limit: int) -> Iterator[Upload]:
        if len(self.arriving) >= MAX_UPLOADS:
            self._drop_the_slowest()
        self.arriving.add(upload := Upload(receive, limit, self.timeout))
        upload.end_by(self.last_call)
        try:
            yield upload
        finally:
            self.arriving.discard(upload)

    def end_within(self, seconds: float) -> None:
        self.last_call = min(self.last_call, anyio.current_time() + seconds)
        for upload in self.arriving:
            upload.end_by(self.last_call)

    def _drop_the_slowest(self) -> None:
        """So that no number of stalled uploads keeps a good one out."""
        slowest, now = min(self.arriving, key=lambda upload: upload.deadline), anyio.current_time()
        if slowest.deadline > now + self.timeout - STALLED_SECONDS:
            raise HTTPException(429, f"{MAX_UPLOADS} uploads are arriving already: try again shortly")
        slowest.end_by(now)
        self.arriving.remove(slowest)


def too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"this request may have {limit // 2**20} MB at most")
