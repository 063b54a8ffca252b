"""The REST routes and the portal.

They are a mounted app because BentoML's own file input fetches text as a URL, loses the upload's name and reads
the file on the event loop.
"""

import asyncio
import mimetypes
from collections import Counter
from pathlib import Path
from typing import Annotated

import anyio
from fastapi import Depends, FastAPI, Form, Request, Response, Security, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from ricecount import __version__
from ricecount.cores import photos_in_flight
from ricecount.service.admission import error_response
from ricecount.service.config import MAX_BATCH_PHOTOS
from ricecount.service.dispatcher import Dispatcher
from ricecount.service.metrics import exposition
from ricecount.service.schemas import Batch, Counted, ManyPhotos, OnePhoto, Options, ServedModel, refusals
from ricecount.service.work import CountRequest

PORTAL = Path(__file__).with_name("portal")
ONLY_OURS = "default-src 'self'; connect-src 'self' data:; img-src 'self' blob: data:; frame-ancestors 'none'"
JSON, MULTIPART = "application/json", "multipart/form-data"
TOKEN = [Security(HTTPBearer(auto_error=False))]  # for the document; the middleware checks it

# On Windows these come from the registry, where a script is often text/plain. Browsers then refuse it.
for suffix, kind in {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}.items():
    mimetypes.add_type(kind, suffix)

# The usual documentation pages load their scripts from a CDN.
app = FastAPI(title="ricecount", version=__version__, docs_url=None, redoc_url=None)
app.mount("/portal", StaticFiles(directory=PORTAL))


async def check_fields(request: Request) -> None:
    """FastAPI passes over an unknown field that is empty, and takes the last of a repeated one."""
    for name, times in Counter(name for name, _ in (await request.form()).multi_items()).items():
        if name not in OnePhoto.model_fields:
            raise HTTPException(422, f"{name}: no such field. The fields are {', '.join(OnePhoto.model_fields)}")
        if times > 1 and name != "image":
            raise HTTPException(422, f"{name}: send this field once, not {times} times")


@app.post("/count", response_model=Counted, responses=refusals(), dependencies=[*TOKEN, Depends(check_fields)])
async def count(request: Request, form: Annotated[OnePhoto, Form(media_type=MULTIPART)]) -> Response:
    """Counts the panicles in one photo."""
    answer = await request.app.state.dispatcher.count(form.image[0], _request_of(form))
    return Response(answer.body, answer.status, media_type=JSON)


@app.post("/count/batch", response_model=Batch, responses=refusals(), dependencies=[*TOKEN, Depends(check_fields)])
async def count_batch(request: Request, form: Annotated[ManyPhotos, Form(media_type=MULTIPART)]) -> Response:
    """Counts many photos, and answers in their order. One that fails gets an `error`, and stops nothing."""
    dispatcher: Dispatcher = request.app.state.dispatcher
    share = anyio.Semaphore(photos_in_flight())  # so that other requests do not wait behind the whole batch

    async def count_one(upload: UploadFile) -> str:
        async with share:
            answer = await dispatcher.count(upload, _request_of(form))
        dispatcher.metrics.record_if_error(answer.status)
        return answer.body

    bodies = await asyncio.gather(*map(count_one, form.image))
    return Response(f'{{"results": [{", ".join(bodies)}]}}', media_type=JSON)


@app.get("/model", responses=refusals(401, 403), dependencies=TOKEN)
async def model(request: Request) -> ServedModel:
    """The served model and its card."""
    dispatcher: Dispatcher = request.app.state.dispatcher
    return ServedModel(model=dispatcher.bundle.label, device=dispatcher.device, card=dispatcher.bundle.card)


@app.get("/metrics", include_in_schema=False)
def metrics() -> Response:
    return Response(exposition(), media_type=CONTENT_TYPE_LATEST)


@app.get("/", include_in_schema=False)
async def portal() -> Response:
    """Also hides BentoML's index page, which loads a tag manager."""
    return FileResponse(PORTAL / "index.html", headers={"Content-Security-Policy": ONLY_OURS})


@app.exception_handler(HTTPException)
async def refuse(request: Request, error: HTTPException) -> Response:
    return error_response(error)


@app.exception_handler(RequestValidationError)
async def refuse_fields(request: Request, error: RequestValidationError) -> Response:
    def explain(field: str, message: str) -> str:
        wanted = f"send a file in this field, or up to {MAX_BATCH_PHOTOS} to /count/batch; text is never fetched"
        return f"{field}: {wanted if field == 'image' else message}"

    faults = {explain(str(fault["loc"][1] if fault["loc"][1:] else "image"), fault["msg"]) for fault in error.errors()}
    return error_response(HTTPException(422, "; ".join(sorted(faults))))


def _request_of(options: Options) -> CountRequest:
    return CountRequest(
        None, b"", options.model_dump(exclude={"image", "overlay", "picture"}), options.overlay, options.picture
    )
