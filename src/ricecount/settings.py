"""The base of everything that users configure."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Frozen, and strict about keys: a mistyped one must not fall back on a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
