"""Makes a workspace outside this repository, with this repository's pipeline."""

import shutil
import subprocess
import sys
from pathlib import Path

from ricecount.errors import SettingError
from ricecount.workspace import Workspace

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the files; a checkout has them at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
COPIED = ("dvc.yaml", "params.yaml", "bentofile.yaml", "monitoring/**/*.*")
STUDIES = ("variants", "ablation", "backbones", "detectors", "merging", "counters", "robustness", "devices")
IGNORED = (
    ".checkpoints",
    "data",
    "dvc_plots",
    "evaluation",
    ".prometheus",
    "mlflow.db*",
    "mlruns",
    "results",
    "src/ricecount",
    "to-label",
)
WRITTEN = {
    "data.dvc": "outs:\n- hash: md5\n  path: data\n",  # `dvc repro` fills it in
    ".dvcignore": "__pycache__\n",
    ".gitignore": "".join(f"/{name}\n" for name in IGNORED),
}


def make_workspace(folder: Path, with_studies: bool = False) -> dict[str, Path]:
    """Adds what is missing. Returns the kept files that differ from the template's, each with the template's path."""
    from dvc.repo import Repo

    if not shutil.which("git"):
        raise SettingError("a workspace needs git, which is not on the PATH")
    folder.mkdir(parents=True, exist_ok=True)
    patterns = [*COPIED, *(f"pipelines/{study}/*.yaml" for study in STUDIES if with_studies)]
    copied = [path.relative_to(TEMPLATE).as_posix() for pattern in patterns for path in TEMPLATE.glob(pattern)]
    for name in copied:
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(TEMPLATE / name, folder / name)
    for name, text in WRITTEN.items():
        path = folder / name
        if not path.exists():
            path.write_text(text)
        elif name.endswith("ignore") and not (folder / ".dvc").exists():
            path.write_bytes(path.read_bytes() + b"\n" + text.encode())
    if not (folder / ".git").exists():
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    if not (folder / ".dvc").exists():
        Repo.init(str(folder)).close()
        (folder / ".dvc" / "config").write_text("[core]\n    analytics = false\n    check_update = false\n")
        subprocess.run(["git", "add", ".dvc/config"], cwd=folder, check=True)  # DVC staged the empty one
    link_code(Workspace(folder))
    return {name: TEMPLATE / name for name in copied if (folder / name).read_bytes() != (TEMPLATE / name).read_bytes()}


def link_code(workspace: Workspace) -> None:
    """Points `src/ricecount` at the installed package. Stages depend on files there, so an upgrade makes them stale."""
    link = workspace.root.resolve() / "src" / "ricecount"
    is_own_folder = link.exists() and link.resolve() == link
    if is_own_folder or link.resolve() == PACKAGE:
        return
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    if sys.platform == "win32":  # where a symbolic link needs a privilege and a junction does not
        import _winapi

        _winapi.CreateJunction(str(PACKAGE), str(link))
    else:
        link.symlink_to(PACKAGE)
