"""What the data stages tell the later ones."""

from pydantic import Field

from ricecount.bundle import Geometry
from ricecount.errors import LabelError, some
from ricecount.images.origin import Box
from ricecount.labels.folder import LabelledPhoto, find_labelled
from ricecount.settings import Settings
from ricecount.workspace import Workspace


class Summary(Settings):
    geometry: Geometry
    panicles: int = 0  # labelled, in the training photos
    data_hash: str  # of the photos, their labels and their parts
    credit: str
    ground: list[tuple[str, Box]] = Field([], description="Of the photos that train or tune, as in a `Counter`")
    folds: list[dict[str, str]] = Field(
        [], description="Where labels are few: each photo's stem, and its name in data/"
    )

    @classmethod
    def read(cls, workspace: Workspace) -> Summary:
        return cls.model_validate_json(workspace.summary.read_bytes())

    def photos_by_fold(self, workspace: Workspace) -> list[dict[str, LabelledPhoto]]:
        """They are whole, as a user would count them."""
        photos = {photo.name: photo for photo in find_labelled(workspace.data)} if self.folds else {}
        if gone := [name for fold in self.folds for name in fold.values() if name not in photos]:
            raise LabelError(f"{some(gone)} has gone from {workspace.data}: run `dvc repro`")
        return [{stem: photos[name] for stem, name in fold.items()} for fold in self.folds]

    def photos_in_folds(self, workspace: Workspace) -> list[LabelledPhoto]:
        return [photo for fold in self.photos_by_fold(workspace) for photo in fold.values()]
