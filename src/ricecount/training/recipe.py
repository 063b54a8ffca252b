"""How a network is trained."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from ricecount.images.windows import GRID
from ricecount.settings import Settings

STEPS_PER_TILE, FEWEST_STEPS, MOST_STEPS = 12, 600, 30_000
ADAPTING_SHARE = 1 / 6  # of those steps

PRESETS: dict[str, dict[str, Any]] = {
    "quick": {},
    # A short step away from a trained model, which leaves it what it knew of other rice.
    "adapt": {"learning_rate": 0.002, "batch": 8, "final_size": 384, "frozen_norms": True, "keep": 0.3},
    # Table 1 of the YOLO-Rice paper.
    "paper": {
        "optimizer": "sgd",
        "learning_rate": 0.01,
        "momentum": 0.937,
        "weight_decay": 0.0005,
        "epochs": 300,
        "size": 640,
        "final_size": 640,
        "score_gain": 0.5,
    },
    # The PanicleDetect paper: 50 epochs with the backbone frozen, and 50 more with it free.
    "panicledetect": {
        "optimizer": "sgd",
        "learning_rate": 0.01,
        "momentum": 0.937,
        "weight_decay": 0.0005,
        "epochs": 100,
        "frozen": 0.5,
        "size": 416,
        "final_size": 416,
        "box_loss": "ciou",
        "score_gain": 0.5,
    },
}


class Recipe(Settings):
    preset: Literal["quick", "adapt", "paper", "panicledetect"] = "quick"
    steps: PositiveInt | None = Field(None, description="Left out, it follows `epochs` or the number of tiles")
    epochs: PositiveInt | None = None
    minutes: PositiveFloat | None = Field(None, description="A time budget; the schedule is squeezed to fit")
    frozen: float = Field(0, ge=0, le=1, description="The share of the schedule in which the backbone does not learn")
    frozen_norms: bool = Field(False, description="Batch norms keep the statistics of the starting model")
    keep: float = Field(0, ge=0, lt=1, description="The share of the starting model's weights in the result")
    optimizer: Literal["muon", "adamw", "sgd"] = "muon"
    learning_rate: PositiveFloat = 0.006
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.1
    batch: int = Field(16, ge=2)
    size: int = Field(256, ge=2 * GRID, multiple_of=GRID, description="The side of a sample, in pixels")
    final_size: int = Field(512, ge=2 * GRID, multiple_of=GRID, description="The same for the last steps")
    box_loss: Literal["ciou", "mpdiou"] = "mpdiou"
    score_gain: PositiveFloat = Field(2.0, description="The weight of the score loss, beside 7.5 for the boxes")
    softness: float = Field(1, gt=0, le=1, description="Near 0, a score says only whether a panicle is there")
    spread: float = Field(0, ge=0, le=0.5, description="Above 0, cells within this share of a box of its centre score")
    crowding: NonNegativeFloat = Field(0, description="How much more it costs to miss a box that others overlap")
    consistency: NonNegativeFloat = Field(0, description="The cost of scoring two versions of a sample differently")
    pair_zoom: float = Field(1, ge=1, le=2, description="The most by which the second version is enlarged")
    cache_gb: NonNegativeFloat = Field(2, description="Memory for decoded tiles; the rest are decoded on use")
    seed: int = Field(0, ge=0)

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, given: Any) -> Any:
        return PRESETS.get(str(given.get("preset")), {}) | given if isinstance(given, dict) else given

    def total_steps(self, tiles: int, copies: int) -> int:
        """`copies` is the number of augmented copies of each tile."""
        if self.steps:
            return self.steps
        if self.epochs:
            return max(self.epochs * tiles * (1 + copies) // self.batch, 1)
        steps = min(max(STEPS_PER_TILE * tiles, FEWEST_STEPS), MOST_STEPS)
        return round(steps * ADAPTING_SHARE) if self.preset == "adapt" else steps
