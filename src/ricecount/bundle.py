"""A trained model on disk: ONNX graphs, safetensors weights and a JSON card. Nothing in it is a pickle."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveFloat, ValidationError

from ricecount.digest import digest_of
from ricecount.errors import ModelError, explain
from ricecount.settings import Settings

FORMAT = 1
CARD, WEIGHTS = "card.json", "weights.safetensors"
Precision = Literal["float32", "int8"]
GRAPHS: dict[Precision, str] = {"float32": "model.onnx", "int8": "model.int8.onnx"}


class Thresholds(Settings):
    score: float = Field(0.3, gt=0, lt=1)
    nms_iou: float = Field(0.5, gt=0, le=1, description="Within a window, boxes that overlap more are one")
    iob: float = Field(0.6, gt=0, le=1, description="Across windows, boxes above this and `bou` are one")
    bou: float = Field(0.6, gt=0, le=1)


class Geometry(Settings):
    """Lengths are a box's longer side, in pixels after scaling."""

    scale: PositiveFloat = Field(description="What the training photos were resized by")
    typical_length: PositiveFloat = Field(description="The median")
    long_length: PositiveFloat = Field(description="The 90th percentile; windows overlap by this")
    typical_mm: PositiveFloat | None = Field(None, description="The median on the ground, where it is known")
    tolerance: float | None = Field(None, ge=1, description="The factor by which `auto` lets lengths be off")


class Card(Settings):
    format: Literal[1] = 1
    name: str
    network: str
    options: dict[str, Any] = Field({})
    parameters: int
    precision: Precision = Field("float32", description="The graph that counts")
    thresholds: Thresholds = Thresholds()
    geometry: Geometry
    training: dict[str, Any] = Field({})
    data_hash: str
    credit: str = Field("", description="What the training photos show, who made them, and their terms")
    figures: dict[str, dict[str, float | None]] = Field({})

    @property
    def is_adapted(self) -> bool:
        return bool(self.training.get("recipe", {}).get("preset") == "adapt")


@dataclass(frozen=True)
class Bundle:
    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path) -> Bundle:
        try:
            stored = json.loads((folder / CARD).read_bytes())
            if isinstance(stored, dict) and stored.get("format", FORMAT) != FORMAT:
                raise ModelError(f"{folder} has format {stored['format']!r}, not {FORMAT}: upgrade ricecount")
            bundle = cls(folder, Card.model_validate(stored))
        except ValidationError as error:
            raise ModelError(f"{folder / CARD} is not a model card: {explain(error)}") from None
        except (OSError, ValueError) as error:
            raise ModelError(f"{folder} is not a model bundle: {error}") from None
        for graph in (bundle.graph(), bundle.graph("float32")):
            if not graph.is_file():
                raise ModelError(f"{folder} is not a whole model bundle: {graph.name} is missing")
        return bundle

    def graph(self, precision: Precision | None = None) -> Path:
        return self.folder / GRAPHS[precision or self.card.precision]

    def changed(self, **fields: Any) -> Bundle:
        return Bundle(self.folder, self.card.model_copy(update=fields))

    def save_card(self) -> None:
        (self.folder / CARD).write_text(self.card.model_dump_json(indent=2) + "\n", encoding="utf-8")

    @cached_property
    def id(self) -> str:
        """Changes with anything that can change a count."""
        values = [*dict(self.card.thresholds).values(), *dict(self.card.geometry).values()]
        settings = json.dumps([value for value in values if value is not None])
        return digest_of(self.graph().read_bytes() + settings.encode())[:7]

    @property
    def label(self) -> str:
        return f"{self.card.name} {self.id}"
