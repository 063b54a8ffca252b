"""Callers and uploads, with no socket: addresses and names are only what a server would tell the middleware."""

import anyio
import pytest
from starlette.exceptions import HTTPException

from ricecount.service import uploads
from ricecount.service.callers import check_caller
from ricecount.service.config import MAX_UPLOADS, Config

HERE, THERE = "127.0.0.1", "192.0.2.1"
OPEN, LOCKED = Config(no_token=True), Config(token="right")


@pytest.mark.parametrize(
    ("config", "address", "path", "headers", "status"),
    [
        (Config(), HERE, "/model", {"host": "127.0.0.1:3000"}, 200),
        (Config(), "::ffff:127.0.0.1", "/model", {"host": "[::1]:3000"}, 200),
        (Config(), HERE, "/count", {"host": "LocalHost:3000", "origin": "http://localhost:3000"}, 200),
        (Config(), THERE, "/model", {}, 403),
        (Config(), THERE, "/readyz", {"host": THERE}, 200),
        (Config(), HERE, "/", {"host": "example.org:3000", "origin": "http://example.org:3000"}, 403),
        (Config(), HERE, "/model", {"host": "localhost.example.org"}, 403),
        (Config(), HERE, "/model", {"host": THERE}, 403),
        (Config(), HERE, "/model", {"host": "[::1"}, 403),
        (Config(), HERE, "/count", {"host": "localhost:3000", "origin": "http://localhost:8000"}, 403),
        (Config(), HERE, "/count", {"origin": "null"}, 403),
        (Config(), HERE, "/model", {"sec-fetch-site": "cross-site"}, 403),
        (Config(), HERE, "/", {"sec-fetch-site": "cross-site"}, 200),
        (Config(hosts="a.example.org, b.example.org"), HERE, "/model", {"host": "b.example.org"}, 200),
        (OPEN, THERE, "/model", {"host": "198.51.100.1:3000"}, 200),
        (OPEN, THERE, "/model", {"host": "ricecount:3000"}, 200),
        (OPEN, THERE, "/model", {"host": "example.org"}, 403),
        (OPEN, THERE, "/count", {"host": THERE, "origin": "https://example.org"}, 403),
        (LOCKED, THERE, "/model", {"authorization": "Bearer wr\xf6ng"}, 401),
        (LOCKED, THERE, "/model", {"authorization": "Bearer right", "host": "example.org"}, 200),
    ],
)
def test_who_may_call(config, address, path, headers, status):
    raw = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
    try:
        answered = check_caller({"server": (address, 3000), "path": path, "headers": raw}, config) or 200
    except HTTPException as refusal:
        answered = refusal.status_code
    assert answered == status


def sending(size, pause):
    async def receive():
        await anyio.sleep(pause)
        return {"type": "http.request", "body": bytes(size), "more_body": True}

    return receive


async def status_of(arrivals, receive, parts):
    try:
        with arrivals.one_more(receive, 10**9) as upload:
            for _ in range(parts):
                await upload.receive()
    except HTTPException as refusal:
        return refusal.status_code
    return 200


@pytest.mark.parametrize(("size", "status"), [(1, 408), (uploads.SLOWEST_RATE, 200)])
def test_a_slow_upload_may_outlast_the_timeout_and_a_trickle_may_not(size, status):
    assert anyio.run(status_of, uploads.Uploads(0.5), sending(size, 0.02), 40) == status


def test_no_number_of_stalled_uploads_keeps_a_good_one_out():
    async def crowd():
        arrivals, dropped = uploads.Uploads(60), []

        async def stall():
            dropped.append(await status_of(arrivals, anyio.sleep_forever, 1))

        async with anyio.create_task_group() as clients:
            for _ in range(MAX_UPLOADS):
                clients.start_soon(stall)
            await anyio.sleep(uploads.STALLED_SECONDS + 0.3)
            status = await status_of(arrivals, sending(1, 0.05), 1)
            clients.cancel_scope.cancel()
        return status, dropped

    assert anyio.run(crowd) == (200, [408])
