"""How much may come in at once. What can be refused before an upload is read is refused then."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ricecount.service.callers import check_caller
from ricecount.service.config import MAX_REQUESTS, UPLOADS, Config
from ricecount.service.metrics import Metrics
from ricecount.service.uploads import Uploads, too_large

HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def error_response(error: HTTPException) -> JSONResponse:
    headers = {**HEADERS.get(error.status_code, {}), **(error.headers or {})}
    return JSONResponse({"error": error.detail}, error.status_code, headers)


class AdmissionControl:
    def __init__(self, app: ASGIApp, config: Config, uploads: Uploads, metrics: Callable[[], Metrics]) -> None:
        self.app, self.config, self.uploads, self.metrics = app, config, uploads, metrics
        self.admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
        elif scope["path"] in UPLOADS and scope["method"] == "POST":
            await self._measure(scope, receive, send)
        else:
            await self._answer(self.app, scope, receive, send)

    async def _answer(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            check_caller(scope, self.config)
            await app(scope, receive, send)
        except HTTPException as error:
            await error_response(error)(scope, receive, send)

    async def _measure(self, scope: Scope, receive: Receive, send: Send) -> None:
        status, started = 500, time.perf_counter()

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._answer(self._upload, scope, receive, send_noting_status)
        finally:
            self.metrics().record_request(scope["path"], status, time.perf_counter() - started)

    async def _upload(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A request takes its place in the queue only when all of it has arrived."""
        limit, metrics = UPLOADS[scope["path"]], self.metrics()
        _check_form(scope, limit)
        self._check_room()
        with ExitStack() as arriving, ExitStack() as queued:
            upload = arriving.enter_context(self.uploads.one_more(receive, limit))
            arriving.enter_context(metrics.arriving.track_inprogress())

            async def receive_and_queue() -> Message:
                message = await upload.receive()
                if message["type"] == "http.request" and not message.get("more_body"):
                    arriving.close()
                    self._check_room()
                    self._admit(1)
                    queued.callback(self._admit, -1)
                return message

            await self.app(scope, receive_and_queue, send)

    def _check_room(self) -> None:
        if self.admitted >= MAX_REQUESTS:
            raise HTTPException(429, f"the queue is full with {MAX_REQUESTS} requests: try again shortly")

    def _admit(self, more: int) -> None:
        self.admitted += more
        self.metrics().admitted.set(self.admitted)


def _check_form(scope: Scope, limit: int) -> None:
    headers = Headers(scope=scope)
    if not headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(415, "send photos as files in a multipart/form-data request")
    if int(headers.get("content-length", 0)) > limit:
        raise too_large(limit)
    if query := scope["query_string"].decode("latin-1"):
        raise HTTPException(422, f"send options as fields of the form, not in the query string: {query!r}")
