"""What the data stages tell the later ones."""

from __future__ import annotations

from ricecount.bundle import Geometry
from ricecount.settings import Settings
from ricecount.workspace import Workspace


class Summary(Settings):
    geometry: Geometry
    panicles: int = 0  # labelled, in the training photos
    data_hash: str  # of the photos, their labels and their parts
    credit: str

    @classmethod
    def read(cls, workspace: Workspace) -> Summary:
        return cls.model_validate_json(workspace.summary.read_bytes())
