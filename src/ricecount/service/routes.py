"""`POST /count`.

It is a Starlette route because BentoML's own file input fetches text as a URL, loses the upload's name and reads
the file on the event loop.
"""

import time
from dataclasses import replace
from functools import cache
from typing import Any

import anyio
from starlette.applications import Starlette
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from ricecount.counting.counter import Counter
from ricecount.errors import ImageError, ImageTooLargeError, SettingError

MAX_BYTES = 200 * 2**20
SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


async def count(request: Request) -> Response:
    async with request.form(max_files=1, max_fields=8) as form:
        upload = form.get("image")
        if not isinstance(upload, UploadFile):
            raise HTTPException(422, "send the photo as a file in the multipart field `image`")
        async with request.app.state.turns:
            return await anyio.to_thread.run_sync(_answer, request.app.state.counter, upload, form)


def _answer(counter: Counter, upload: UploadFile, form: FormData) -> Response:
    start = time.perf_counter()
    try:
        result = counter.count(upload.file.read(), str(form.get("scale", "auto")), _min_score(form))
    except (ImageError, SettingError) as error:
        status = 413 if isinstance(error, ImageTooLargeError) else 422
        return JSONResponse({"file": upload.filename, "error": str(error)}, status)
    seconds, panicles = _metrics()
    seconds.labels(counter.model).observe(time.perf_counter() - start)
    panicles.labels(counter.model).inc(result.count)
    return JSONResponse(replace(result, file=upload.filename).to_dict())


def _min_score(form: FormData) -> float | None:
    try:
        return float(str(form["min_score"])) if "min_score" in form else None
    except ValueError:
        raise SettingError(f"min_score must be a number, not {form['min_score']!r}") from None


@cache
def _metrics() -> tuple[Any, Any]:
    # prometheus_client picks its multiprocess mode on import, so BentoML's worker must have set that up first.
    from prometheus_client import Counter, Histogram

    return (
        Histogram("ricecount_count_seconds", "From a photo's bytes to its boxes", ["model"], buckets=SECONDS),
        Counter("ricecount_panicles", "Panicles counted", ["model"]),
    )


async def index(request: Request) -> Response:
    """Also hides BentoML's index page, which loads a tag manager."""
    model = request.app.state.counter.model
    return PlainTextResponse(f"ricecount, serving {model}\n\ncurl -F image=@photo.jpg {request.base_url}count\n")


async def refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code)


app = Starlette(
    routes=[Route("/", index), Route("/count", count, methods=["POST"], max_body_size=MAX_BYTES)],
    exception_handlers={HTTPException: refuse},
)
