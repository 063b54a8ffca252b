"""The base of everything that users configure."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from ricecount.errors import SettingError, explain


class Settings(BaseModel):
    """Frozen, and strict about keys: a mistyped one must not fall back on a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, **given: Any) -> Self:
        try:
            return cls(**given)
        except ValidationError as error:
            raise SettingError(explain(error)) from None
