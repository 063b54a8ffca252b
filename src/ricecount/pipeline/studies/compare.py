"""The ablation, backbones and detectors studies: trained variants side by side on the test photos."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import Field

from ricecount.bundle import Bundle
from ricecount.cores import usable_cores
from ricecount.counting.counter import Counter
from ricecount.evaluation.run import measure_bundle
from ricecount.evaluation.speed import frames_per_second
from ricecount.labels.folder import LabelledPhoto, find_labelled
from ricecount.pipeline.params import Params, read_settings
from ricecount.pipeline.studies.study import ACCURACY, Row, Study
from ricecount.pipeline.studies.variants import AREA
from ricecount.workspace import Workspace


class Comparison(Study):
    rows: dict[str, list[str]] = Field(description="Each row's title, and its variants, which differ only by seed")


def run(workspace: Workspace, params: Params) -> None:
    study, shared = read_settings(Path("params.yaml"), Comparison), replace(workspace, area=AREA)
    seeds = {title: [Bundle.open(shared.candidate(name)) for name in names] for title, names in study.rows.items()}
    photos = find_labelled(workspace.prepared / "test")
    rows = [{"variant": title} | _accuracy(some, photos) | _cost(some[0]) for title, some in seeds.items()]
    study.publish(workspace, rows)


def _accuracy(seeds: list[Bundle], photos: list[LabelledPhoto]) -> Row:
    """The mean over seeds, and half of their range. As in the papers, no network has to find the scale."""
    if "test" not in seeds[0].card.figures:
        return dict.fromkeys(ACCURACY, "not trained")
    row: Row = {}
    scores = [measure_bundle(bundle, photos, bundle.card.geometry.scale) for bundle in seeds]
    for name in ACCURACY:
        values = [value for figures in scores if (value := figures[name]) is not None]
        row[name] = float(np.mean(values)) if values else None
        if values[1:]:
            row[f"{name}_spread"] = float(np.ptp(values) / 2)
    return row | {"seeds": len(seeds), "steps": seeds[0].card.training["recipe"]["steps"]}


def _cost(bundle: Bundle) -> Row:
    """In float32, which every variant has."""
    counter = Counter.open(bundle.changed(precision="float32"), "cpu")
    return {
        "parameters": bundle.card.parameters,
        "megabytes": round(bundle.graph("float32").stat().st_size / 1e6, 2),
        "fps": frames_per_second(counter, 640, usable_cores()),
    }
