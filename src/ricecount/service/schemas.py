"""What the routes take and give, for checking requests and for the OpenAPI document."""

from typing import Annotated, Any

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from ricecount.bundle import Card
from ricecount.counting.flags import MEANINGS, Flag
from ricecount.counting.options import LARGEST_SCALE, SMALLEST_SCALE
from ricecount.service.config import MAX_BATCH_PHOTOS

_FLAGS = "; ".join(f"{meaning} (`{flag}`)" for flag, meaning in MEANINGS.items())


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    scale: str = Field("auto", description=f"auto, or a factor from {SMALLEST_SCALE} to {LARGEST_SCALE:g} to resize by")
    min_score: float | None = Field(None, ge=0, lt=1, description="In place of the model's threshold")
    gsd_mm: float | None = Field(None, gt=0, description="A pixel's side at the canopy, in millimetres, for per_m2")
    height_m: float | None = Field(None, gt=0, description="Or the camera's height above the canopy, with its EXIF")
    region: str | None = Field(None, description="Count only in: centre, x1,y1,x2,y2, or corners as x,y x,y x,y")
    area_m2: float | None = Field(None, gt=0, description="The area of the region, or of the photo, if it is known")
    bands: str | None = Field(None, description="Which bands of a GeoTIFF are red, green and blue, such as 3,2,1")
    overlay: bool = Field(False, description="Also return the photo with a dot on each panicle")
    picture: bool = Field(False, description="Also return the photo as an upright JPEG, which any browser shows")


class OnePhoto(Options):
    # As a list, or a second file would silently replace the first.
    image: list[UploadFile] = Field(min_length=1, max_length=1)


class ManyPhotos(Options):
    image: list[UploadFile] = Field(min_length=1, max_length=MAX_BATCH_PHOTOS)


class Counted(BaseModel):
    file: str | None
    width: int
    height: int
    count: int
    boxes: list[Annotated[list[float], Field(min_length=4, max_length=4, description="x1, y1, x2, y2 as displayed")]]
    scores: list[float]
    scale: float
    area_m2: float | None
    per_m2: float | None
    model: str
    at_edge: int | None = Field(None, description="With per_m2: how many of the panicles count half in it")
    region: list[list[float]] | None = Field(None, description="The corners of the region that was counted")
    latitude: float | None = None
    longitude: float | None = None
    note: str | None = Field(None, description="Why there is no area, or why the count is in doubt")
    flags: list[Flag] | None = Field(None, description=f"Why the count deserves doubt. The photo is: {_FLAGS}")
    overlay: str | None = Field(None, description="A JPEG in base64")
    picture: str | None = Field(None, description="A JPEG in base64")


class Refused(BaseModel):
    file: str | None = None
    error: str


class Batch(BaseModel):
    results: list[Counted | Refused]


class ServedModel(BaseModel):
    model: str
    device: str
    card: Card
    flags: dict[Flag, str] = Field(MEANINGS, description="What each flag says of a photo")


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    meanings = {
        400: "The form is malformed",
        401: "The token is missing or wrong",
        403: "Without a token: a call beyond loopback, by a foreign name, or from another site's page",
        408: "The upload stalled",
        413: "Too many bytes or pixels",
        415: "Not a multipart form, or not an image",
        422: "A damaged or too coarse image, a wrong field, or a query string",
        429: "The queue is full; see Retry-After",
        503: "The runner kept stopping or hanging",
    }
    return {status: {"model": Refused, "description": meanings[status]} for status in statuses or meanings}
