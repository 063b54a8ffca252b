"""Trains one model, and opens its MLflow run."""

import json
import shutil
from datetime import timedelta
from typing import Any

import mlflow
from rich.progress import Progress as ProgressBar
from safetensors.torch import save_file

from ricecount.bundle import WEIGHTS, Bundle, Card, Geometry, Thresholds
from ricecount.counting.counter import Counter
from ricecount.digest import digest_of
from ricecount.errors import ModelError, SettingError
from ricecount.evaluation.held_out import has_learnt
from ricecount.evaluation.measures import measure
from ricecount.evaluation.run import try_on
from ricecount.labels.folder import LabelledPhoto, find_labelled
from ricecount.locate import find_bundle
from ricecount.networks.catalogue import build_network
from ricecount.networks.contract import Detector
from ricecount.networks.options import options_of
from ricecount.pipeline.files import write_rows
from ricecount.pipeline.params import Model, Params
from ricecount.pipeline.prepared import Summary
from ricecount.settings import Settings
from ricecount.training.fit import Job, Progress, fit
from ricecount.training.folds import cross_validate
from ricecount.training.registry import Registry
from ricecount.training.teaching import runtime_of
from ricecount.workspace import Workspace

VALIDATIONS, VALIDATION_PHOTOS = 5, 32  # for the curve only; nothing is chosen by it


def run(workspace: Workspace, params: Params, name: str) -> None:
    model, recipe, summary = params.models[name], params.recipe(name), Summary.read(workspace)
    options, augmentation = dict(options_of(model.network, model.options)), params.augmentation(name)
    parameters = sum(weight.numel() for weight in build_network(model.network, options).parameters())
    start = _starting_model(model, options)
    if start:
        # Its thresholds hold only for scores of its own kind, and it would forget how to count a poor photo.
        recipe = _inherit(recipe, start.card.training.get("recipe", {}), {"softness", "crowding", "spread"})
        augmentation = _inherit(
            augmentation, start.card.training.get("augment", {}), {"exposure", "saturation", "jpeg"}
        )
    tiles = find_labelled(workspace.prepared / "train")
    copies = find_labelled(workspace.prepared / "augmented") if params.augment.copies else []
    steps = recipe.total_steps(len(tiles), params.augment.copies)
    settings = {
        "network": model.network,
        "options": options,
        "start": start and start.label,
        "train": recipe.model_dump() | {"steps": steps},
        "augment": augmentation.model_dump(mode="json"),
        "crop": params.crop.model_dump(),
        "data_hash": summary.data_hash,
    }
    # Outside DVC's outputs, which it deletes before a stage runs.
    unfinished = workspace.root / ".checkpoints" / f"{name}-{digest_of(json.dumps(settings).encode())}"
    unfinished.mkdir(parents=True, exist_ok=True)
    run_file = unfinished / "run"
    checkpoint, first_weights = unfinished / "state.pt", start.folder / WEIGHTS if start else None
    job = Job(model.network, options, recipe, augmentation, tiles + copies, steps, checkpoint, first_weights)
    validation = find_labelled(workspace.prepared / "val")[:VALIDATION_PHOTOS]
    if job.checkpoint.exists():
        print(f"Resuming {name} from its checkpoint.")

    registry = Registry(workspace)
    with registry.open_run(name, run_file.read_text() if run_file.exists() else None) as tracked, ProgressBar() as bar:
        run_id = tracked.info.run_id
        run_file.write_text(run_id)
        mlflow.log_params(_flat(settings) | {"parameters": parameters})
        task = bar.add_task(name, total=1)

        def observe(progress: Progress, network: Detector) -> None:
            values = progress.values | {"minutes": progress.seconds / 60}
            if int(progress.done * VALIDATIONS) > int(bar.tasks[task].completed * VALIDATIONS):
                values["val_map50"] = _map50(network, summary.geometry, validation)
                shown = ", ".join(f"{key} {value:.3f}" for key, value in values.items() if key.endswith(("loss", "50")))
                print(
                    f"{name}: step {progress.step} after {timedelta(seconds=int(progress.seconds))}, {shown}",
                    flush=True,
                )
            mlflow.log_metrics(values, progress.step)
            bar.update(task, completed=progress.done)

        network = fit(job, observe)

    curve, learnt = _curve(registry, run_id), start.card.training.get("ground", []) if start else []
    write_rows(workspace.reports / name / "training.csv", curve)
    card = Card(
        name=name,
        network=model.network,
        options=options,
        parameters=parameters,
        geometry=summary.geometry,
        training={
            "recipe": recipe.model_dump() | {"steps": curve[-1]["step"]},
            "augment": settings["augment"],
            "crop": settings["crop"],
            "start": settings["start"],
            "tiles": len(tiles),
            "minutes": round(curve[-1]["minutes"], 1),
            "mlflow_run": run_id,
            "ground": list(dict.fromkeys([*((name, tuple(box)) for name, box in learnt), *summary.ground])),
        },
        data_hash=summary.data_hash,
        credit=summary.credit,
    )
    if start:
        card = _with_heritage(card, start)
    folder = workspace.trained(name)
    folder.mkdir(parents=True, exist_ok=True)
    weights = {key: value.half() if value.ndim == 4 else value for key, value in network.state_dict().items()}
    save_file({key: value.contiguous() for key, value in weights.items()}, folder / WEIGHTS)
    Bundle(folder, card).save_card()
    # From nothing, half the labels and steps would say too little about all of them.
    folds = summary.photos_by_fold(workspace) if start else []
    folds = [{stem: photo for stem, photo in fold.items() if not has_learnt(learnt, photo)} for fold in folds]
    if any(folds):
        print(f"Cross-validating {name}, as the validation photos are few.", flush=True)
        cross_validate(job, card, folds).write(folder)
    shutil.rmtree(unfinished)


def _starting_model(model: Model, options: dict[str, Any]) -> Bundle | None:
    if not model.start:
        return None
    start = find_bundle(model.start)
    if (start.card.network, dict(options_of(start.card.network, start.card.options))) != (model.network, options):
        raise SettingError(
            f"params.yaml: {model.network} with {options} cannot start from {model.start}, which is "
            f"{start.card.network} with {start.card.options}: match those, or set `start: null`"
        )
    if not (start.folder / WEIGHTS).is_file():
        raise ModelError(f"training cannot start from {start.folder}: {WEIGHTS} is missing")
    return start


def _inherit[Kind: Settings](ours: Kind, theirs: dict[str, Any], keys: set[str]) -> Kind:
    """Takes these settings from the starting model, unless params.yaml gives them."""
    return ours.model_copy(update={key: theirs[key] for key in theirs.keys() & keys - ours.model_fields_set})


def _with_heritage(card: Card, start: Bundle) -> Card:
    """What the new photos cannot tell comes from the starting model, and its data keeps its credit."""
    known = {name: dict(card.geometry)[name] or dict(start.card.geometry)[name] for name in ("typical_mm", "tolerance")}
    credit = f"{card.credit}\nStarted from {start.label}:\n{start.card.credit}"
    inherited = {
        "thresholds": start.card.thresholds,
        "geometry": card.geometry.model_copy(update=known),
        "credit": "\n".join(dict.fromkeys(credit.strip().splitlines())),
    }
    return card.model_copy(update=inherited)


def _map50(network: Detector, geometry: Geometry, photos: list[LabelledPhoto]) -> float:
    counter = Counter(runtime_of(network), geometry, Thresholds(), "in training")
    return measure(try_on(counter, photos, geometry.scale))["map50"] or 0.0


def _curve(registry: Registry, run_id: str) -> list[dict[str, Any]]:
    """From MLflow, which also has the steps before a resume."""
    rows: dict[int, dict[str, Any]] = {}
    for key in ("minutes", "score_loss", "box_loss"):
        for point in sorted(registry.client.get_metric_history(run_id, key), key=lambda point: point.timestamp):
            rows.setdefault(point.step, {"step": point.step})[key] = round(point.value, 4)
    return [rows[step] for step in sorted(rows)]


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
