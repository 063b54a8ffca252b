"""Scores one bundle on the test photos, as deployed, and registers it. Nothing is chosen by these figures."""

import shutil

import mlflow

from ricecount.bundle import Bundle
from ricecount.counting.counter import Counter
from ricecount.evaluation.matching import RECALL_LEVELS
from ricecount.evaluation.measures import measure, precision_curves
from ricecount.evaluation.run import try_on
from ricecount.labels.folder import find_labelled
from ricecount.pipeline.files import write_json, write_rows
from ricecount.pipeline.params import Params
from ricecount.results.charts import count_chart, precision_recall_chart
from ricecount.results.overlay import draw_overlay
from ricecount.training.registry import Registry
from ricecount.workspace import Workspace

OVERLAYS = 4
HEADLINE = ("map50", "map50_95", "precision", "recall", "f1", "accuracy", "r2", "rmse", "mae", "mape")


def run(workspace: Workspace, params: Params, name: str) -> None:
    exported, photos = Bundle.open(workspace.exported(name)), find_labelled(workspace.prepared / "test")
    outcomes = try_on(Counter.open(exported, "cpu"), photos)
    test, precisions = measure(outcomes), precision_curves(outcomes)[0]
    folder = shutil.copytree(exported.folder, workspace.candidate(name), dirs_exist_ok=True)
    bundle = Bundle(folder, exported.card).changed(figures=exported.card.figures | {"test": test})
    bundle.save_card()

    reports, card = workspace.reports / name, bundle.card
    write_json(reports / "metrics.json", {key: test[key] for key in HEADLINE if test[key] is not None})
    write_rows(
        reports / "counts.csv",
        [{"photo": o.name, "labelled": len(o.truth), "counted": len(o.counted)} for o in outcomes],
    )
    curve = zip(RECALL_LEVELS.round(2), precisions.round(4), strict=True)
    write_rows(
        reports / "precision_recall.csv", [{"recall": recall, "precision": precision} for recall, precision in curve]
    )

    registry = Registry(workspace)
    with registry.open_run(name, card.training.get("mlflow_run")):
        # `val_map50` is the training curve's, from fewer photos, so these take another prefix.
        figures = {f"{part}/{key}": value for part, measures in card.figures.items() for key, value in measures.items()}
        mlflow.log_metrics({key: value for key, value in figures.items() if value is not None})
        mlflow.set_tags({"bundle": bundle.id, "precision": card.precision, "data_hash": card.data_hash})
        title = f"{bundle.label}, test photos"
        mlflow.log_image(precision_recall_chart(precisions, title), "precision_recall.png")
        true, counted = [len(o.truth) for o in outcomes], [len(o.counted) for o in outcomes]
        mlflow.log_image(count_chart(true, counted, title), "counts.png")
        for number, (photo, outcome) in enumerate(zip(photos[:OVERLAYS], outcomes, strict=False), 1):
            caption = f"{len(outcome.counted)} counted (magenta), {len(outcome.truth)} labelled (cyan)"
            mlflow.log_image(
                draw_overlay(photo.open()[0], outcome.counted, caption, outcome.truth), f"overlays/{number}.jpg"
            )
        version = registry.register(bundle)
    print(
        f"{bundle.label} is version {version}: " + ", ".join(f"{key} {test[key]:.3f}" for key in HEADLINE if test[key])
    )
