"""Why a count deserves doubt."""

from typing import Literal

Flag = Literal["blurred", "dark", "overexposed", "grey", "unfamiliar"]

MEANINGS: dict[Flag, str] = {
    "blurred": "too blurred for its panicles to be told apart",
    "dark": "too dark",
    "overexposed": "burnt out",
    "grey": "without colour",
    "unfamiliar": "unlike what the model knows",
}
