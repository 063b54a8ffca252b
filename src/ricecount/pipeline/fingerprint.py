"""Writes a digest of the code behind each stage. Stages depend on these, and name no file of the package."""

from pathlib import Path

from ricecount.bundle import CARD, WEIGHTS
from ricecount.digest import code_digest, digest_of
from ricecount.locate import find_bundle
from ricecount.pipeline.params import Params
from ricecount.workspace import Workspace


def _modules(package: str, names: str) -> tuple[str, ...]:
    return tuple(f"{package}/{name}.py" for name in names.split())


_PHOTOS = (
    "detections.py",
    *_modules("images", "decoding find gaps photo windows"),
    *_modules("labels", "folder rows text yolo"),
)
_COUNTING = (*_PHOTOS, "overlap.py", "counting/*.py", "evaluation/*.py", "images/*.py", "runtimes/*.py")
_FITTING = ("datasets/augment.py", "networks/*.py", *_modules("training", "batches device fit optimizer recipe"))
CODE = {
    "validate": (
        *_PHOTOS,
        *_modules("datasets", "groups notes report simulate validate"),
        *("images/camera.py", "images/origin.py", "overlap.py", "images/tags.py", "pipeline/validate.py"),
    ),
    "split": ("datasets/split.py", "pipeline/split.py"),
    "crop": (*_PHOTOS, *_modules("datasets", "crop notes split"), "images/origin.py", "pipeline/crop.py"),
    "augment": (*_PHOTOS, "datasets/augment.py", "pipeline/augment.py"),
    "train": (*_PHOTOS, *_FITTING, "evaluation/held_out.py", "pipeline/train.py", "training/folds.py"),
    "export": (*_COUNTING, "bundle.py", "networks/*.py", "pipeline/export.py", *_modules("training", "export graphs")),
    "evaluate": (*_COUNTING, "pipeline/evaluate.py", "training/registry.py", *_modules("results", "charts overlay")),
    "promote": (*_COUNTING, "pipeline/promote.py", *_modules("training", "champion contest registry")),
    "package": ("**/*.py", "service/portal/*"),
    "simulate": ("datasets/paddy/*.py", "datasets/simulate.py"),
    "studies": (*_COUNTING, "pipeline/studies/*.py", f"models/*/{CARD}", "models/*/*.onnx"),
}


def run(workspace: Workspace, params: Params) -> None:
    digests = {stage: code_digest(*patterns) for stage, patterns in CODE.items()}
    digests |= {f"start-{name}": _start_digest(workspace, model.start) for name, model in params.models.items()}
    workspace.fingerprints.mkdir(parents=True, exist_ok=True)
    for name, digest in digests.items():
        (workspace.fingerprints / name).write_text(digest)


def _start_digest(workspace: Workspace, start: str | None) -> str:
    """The champion and the registry are known by name only: the pipeline changes them, and would never be done."""
    if not start or start == "champion" or start.startswith("models:/"):
        return str(start)
    if Path(start).resolve() == workspace.champion.resolve():
        return start
    files = (find_bundle(start).folder / name for name in (CARD, WEIGHTS))
    return digest_of(b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files if path.is_file()))
