"""Where things are in a DVC project. `dvc.yaml` names the same places."""

from dataclasses import dataclass
from pathlib import Path

from ricecount.errors import SettingError


@dataclass(frozen=True)
class Workspace:
    root: Path
    area: str = ""  # keeps studies' models and reports apart from the production pipeline's

    @classmethod
    def find(cls, or_here: bool = False) -> Workspace:
        """The DVC project that holds the working directory."""
        here = Path.cwd()
        root = next((folder for folder in (here, *here.parents) if (folder / ".dvc").is_dir()), None)
        if root is None and not or_here:
            raise SettingError(f"{here} is not in a workspace: no folder above it holds .dvc")
        return cls(root or here)

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def prepared(self) -> Path:
        return self.root / "prepared"

    @property
    def fingerprints(self) -> Path:
        return self.prepared / "fingerprints"

    @property
    def members(self) -> Path:
        return self.prepared / "photos.csv"

    @property
    def splits(self) -> Path:
        return self.prepared / "splits.csv"

    @property
    def summary(self) -> Path:
        return self.prepared / "summary.json"

    @property
    def reports(self) -> Path:
        return self.root / "reports" / self.area

    @property
    def champion(self) -> Path:
        return self.root / "models" / "champion"

    def trained(self, name: str) -> Path:
        return self.root / "models" / self.area / "trained" / name

    def exported(self, name: str) -> Path:
        return self.root / "models" / self.area / "exported" / name

    def candidate(self, name: str) -> Path:
        return self.root / "models" / self.area / "candidates" / name
