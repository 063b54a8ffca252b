"""Who may come in, and how much at once. Refusals are made here before an upload is read."""

import hmac
import time
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ricecount.service.config import MAX_REQUESTS, UPLOADS, Config, is_loopback
from ricecount.service.metrics import Metrics

PUBLIC = ("/", "/livez", "/healthz", "/readyz", "/openapi.json")  # with /portal/: they tell nothing of the operator's
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def error_response(status: int, cause: str) -> JSONResponse:
    return JSONResponse({"error": cause}, status, HEADERS.get(status))


class AdmissionControl:
    def __init__(self, app: ASGIApp, config: Config, metrics: Callable[[], Metrics]) -> None:
        self.app, self.config, self.metrics, self.admitted = app, config, metrics, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
        elif scope["path"] in UPLOADS and scope["method"] == "POST":
            await self._upload(scope, receive, send)
        else:
            is_public = scope["path"] in PUBLIC or scope["path"].startswith("/portal/")
            await ((None if is_public else self._stranger(scope)) or self.app)(scope, receive, send)

    def _stranger(self, scope: Scope) -> JSONResponse | None:
        if self.config.token:
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(
                given.encode("latin-1"), self.config.token.encode()
            ):
                return error_response(401, "send the service's token as `Authorization: Bearer TOKEN`")
        # By the address that was called, so that it holds however the server was started.
        elif not self.config.no_token and not is_loopback(scope["server"][0]):
            return error_response(403, "beyond loopback the service needs RICECOUNT_TOKEN, or RICECOUNT_NO_TOKEN=1")
        return None

    def _unfit(self, headers: Headers, limit: int) -> JSONResponse | None:
        if not headers.get("content-type", "").lower().startswith("multipart/form-data"):
            return error_response(415, "send photos as files in a multipart/form-data request")
        if int(headers.get("content-length", 0)) > limit:
            return error_response(413, _too_large(limit))
        if self.admitted >= MAX_REQUESTS:
            return error_response(429, f"the queue is full with {MAX_REQUESTS} requests: try again shortly")
        return None

    async def _upload(self, scope: Scope, receive: Receive, send: Send) -> None:
        metrics, limit, started = self.metrics(), UPLOADS[scope["path"]], time.perf_counter()
        status, received = 500, 0

        async def receive_within_limit() -> Message:
            """A chunked upload does not say its length beforehand."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        refused = self._stranger(scope) or self._unfit(Headers(scope=scope), limit)
        self.admitted += not refused
        metrics.admitted.set(self.admitted)
        try:
            await (refused or self.app)(scope, receive_within_limit, send_noting_status)
        finally:
            self.admitted -= not refused
            metrics.admitted.set(self.admitted)
            metrics.requests.labels(scope["path"], status).observe(time.perf_counter() - started)
            metrics.record_if_error(status)


def _too_large(limit: int) -> str:
    return f"this request may have {limit // 2**20} MB at most"
