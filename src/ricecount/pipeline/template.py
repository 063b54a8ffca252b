"""Makes a workspace outside this repository, with this repository's pipeline."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ricecount.digest import PACKAGE, digest_of
from ricecount.errors import SettingError
from ricecount.workspace import Workspace

# A wheel carries the files; a checkout has them at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
COPIED = ("dvc.yaml", "params.yaml", "bentofile.yaml", "monitoring/**/*.*")
STUDIES = ("variants", "ablation", "backbones", "detectors", "merging", "counters", "robustness", "devices")
RECORD = ".ricecount-template.json"  # in a workspace: the digest of each file as it was copied
UNRECORDED = Path(__file__).with_name("unrecorded.json")  # the digests of the templates from before that record
IGNORED = (
    ".checkpoints",
    "data",
    "dvc_plots",
    "evaluation",
    ".prometheus",
    "mlflow.db*",
    "mlruns",
    "results",
    "to-label",
)
WRITTEN = {
    "data.dvc": "outs:\n- hash: md5\n  path: data\n",  # `dvc repro` fills it in
    ".dvcignore": "__pycache__\n",
    ".gitignore": "".join(f"/{name}\n" for name in IGNORED),
}


def make_workspace(folder: Path, with_studies: bool = False) -> tuple[list[str], dict[str, Path]]:
    """Adds what is missing, and updates what the user did not edit.

    Returns the updated files, and the edited ones, each with the template's path.
    """
    from dvc.repo import Repo

    if not shutil.which("git"):
        raise SettingError("a workspace needs git, which is not on the PATH")
    folder.mkdir(parents=True, exist_ok=True)
    updated, edited = copy_template(folder, with_studies)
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
    return updated, edited


def copy_template(folder: Path, with_studies: bool) -> tuple[list[str], dict[str, Path]]:
    record, unrecorded, updated, edited = dict[str, str](), json.loads(UNRECORDED.read_bytes()), [], {}
    with suppress(OSError, ValueError):  # without it, a file that differs is kept
        record |= json.loads((folder / RECORD).read_bytes())
    studies = [study for study in STUDIES if with_studies or (folder / "pipelines" / study).is_dir()]
    for pattern in (*COPIED, *(f"pipelines/{study}/*.yaml" for study in studies)):
        for original in sorted(TEMPLATE.glob(pattern)):
            name = original.relative_to(TEMPLATE).as_posix()
            target, wanted = folder / name, _digest(original)
            found = _digest(target) if target.exists() else None
            # The studies depend on the fingerprints, which an edited pipeline may not write.
            fits = not name.startswith("pipelines/") or b"fingerprint" in (folder / "dvc.yaml").read_bytes()
            if not (found or fits):
                raise SettingError(
                    f"the studies need the stage `fingerprint` of {TEMPLATE / 'dvc.yaml'}: add it to yours"
                )
            if found != wanted:
                if found and not (fits and found in (record.get(name), *unrecorded.get(name, []))):
                    edited[name] = original
                    continue
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(original, target)
                updated += [name] if found else []
            record[name] = wanted
    (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n")
    return updated, edited


def _digest(path: Path) -> str:
    return digest_of(path.read_bytes().replace(b"\r\n", b"\n"))  # git may have changed the line endings


def link_code(workspace: Workspace) -> None:
    """Points `src/ricecount` at the installed package, for a pipeline whose stages depend on files there."""
    pipelines = [*workspace.root.glob("dvc.yaml"), *workspace.root.glob("pipelines/*/dvc.yaml")]
    if not any(b"src/ricecount" in path.read_bytes() for path in pipelines):
        return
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
