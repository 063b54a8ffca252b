"""What a runner does with one upload."""

import base64
import json
from dataclasses import dataclass, field
from typing import Any

from ricecount.counting.counter import Counter
from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.counting.result import Failure
from ricecount.errors import ImageError, ImageTooLargeError, NotAnImageError, SettingError
from ricecount.images.photo import Photo, encode_jpeg
from ricecount.results.overlay import overlay_jpeg
from ricecount.service.config import MAX_PIXELS
from ricecount.service.trace import Trace

STATUSES: dict[type[Exception], int] = {ImageTooLargeError: 413, NotAnImageError: 415}


@dataclass(frozen=True)
class CountRequest:
    name: str | None
    data: bytes  # the file: it goes through a pipe, and decoded pixels are several times larger
    options: dict[str, Any] = field(default_factory=dict)  # for `Options`
    overlay: bool = False
    picture: bool = False


@dataclass(frozen=True)
class Answer:
    status: int
    body: str  # JSON, made here so that thousands of boxes cost the API's event loop nothing
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    signals: dict[str, float] = field(default_factory=dict)
    pixels: int = 0
    panicles: int = 0


def refusal(status: int, name: str | None, cause: str) -> Answer:
    return Answer(status, json.dumps(Failure(name, cause).to_dict()))


def answer(counter: Counter, request: CountRequest) -> Answer:
    try:
        job = Job(request.name, request.data, Options.of(**request.options))
        result = counter.run(job, watch=(trace := Trace()), most_pixels=MAX_PIXELS)
    except (ImageError, SettingError) as error:
        return refusal(STATUSES.get(type(error), 422), request.name, str(error))
    content = result.to_dict()
    if request.overlay:
        content["overlay"] = base64.b64encode(overlay_jpeg(job.picture(), result)).decode()
    if request.picture:
        picture = job.picture()
        jpeg = picture.upright_jpeg if isinstance(picture, Photo) else None
        content["picture"] = base64.b64encode(jpeg or encode_jpeg(picture.pixels(1))).decode()
    return Answer(200, json.dumps(content), trace.seconds, trace.signals, result.width * result.height, result.count)
