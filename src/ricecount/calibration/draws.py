"""The record of which squares were drawn, from which cells, and with what probabilities."""

from pydantic import Field, PositiveInt

from ricecount.calibration.stored import Stored
from ricecount.images.origin import Box
from ricecount.settings import Settings

DRAWS = "draws.record"


class Square(Settings):
    name: str
    file: str
    area: str
    box: Box
    probability: float = Field(gt=0, le=1)
    view: Box  # what its picture shows
    zoom: PositiveInt


class Draw(Settings):
    seed: int
    grids: dict[str, tuple[PositiveInt, PositiveInt]]  # of every area that it could have drawn from
    squares: list[Square]


class Draws(Stored):
    draws: list[Draw] = Field([])

    @property
    def squares(self) -> list[Square]:
        return [square for draw in self.draws for square in draw.squares]

    @property
    def grids(self) -> dict[str, tuple[int, int]]:
        return {area: grid for draw in self.draws for area, grid in draw.grids.items()}
