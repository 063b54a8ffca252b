"""A record that cannot be made again, so that damage to it is an error."""

import json
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from ricecount.errors import SettingError, explain
from ricecount.settings import Settings

FORMAT = 1


class Stored(Settings):
    format: Literal[1] = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        """Empty, if there is no such file."""
        try:
            stored = json.loads(path.read_bytes()) if path.exists() else {}
            if isinstance(stored, dict) and stored.get("format", FORMAT) != FORMAT:
                raise SettingError(f"{path} has format {stored['format']!r}, not {FORMAT}: upgrade ricecount")
            return cls.model_validate(stored)
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise SettingError(f"{path} is damaged ({cause}): restore it, or move {path.parent} away") from None

    def encode(self) -> bytes:
        return json.dumps(self.model_dump()).encode()
