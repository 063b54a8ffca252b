"""The robustness study: one model on the test photos, by input size, brightness, site and place in the frame."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import Field, PositiveInt

import ricecount
from ricecount.detections import Detections
from ricecount.evaluation.measures import Outcome, measure
from ricecount.evaluation.run import try_on
from ricecount.labels.folder import LabelledPhoto, find_labelled
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.sheet import read_column
from ricecount.pipeline.params import Params, read_settings
from ricecount.pipeline.studies.study import Study, accuracy
from ricecount.workspace import Workspace


class Robustness(Study):
    model: str
    sizes: list[PositiveInt] = Field(description="What a training tile's worth of each photo is resized to")
    sites: Path | None = Field(None, description="A table of each photo's site; without it, each import is one")


def run(workspace: Workspace, params: Params) -> None:
    study, photos = read_settings(Path("params.yaml"), Robustness), find_labelled(workspace.prepared / "test")
    counter = ricecount.load(study.model, "cpu")
    outcomes, tile_scale = try_on(counter, photos), counter.geometry.scale / params.crop.size
    groups = {"all": outcomes} | {f"input {size}": try_on(counter, photos, size * tile_scale) for size in study.sizes}
    by_brightness = np.array_split(np.argsort([photo.open()[0].verify().mean() for photo in photos]), 3)
    for name, third in zip(("dark", "medium", "bright"), by_brightness, strict=True):
        groups[name] = [outcomes[index] for index in third]
    by_site = defaultdict(list)
    for site, outcome in zip(_sites(workspace, study.sites, photos), outcomes, strict=True):
        by_site[f"site {site}"].append(outcome)
    groups |= dict(sorted(by_site.items()))
    groups |= {name: [_within(outcome, name == "centre") for outcome in outcomes] for name in ("centre", "edge")}
    rows = [{"variant": name, "photos": len(some)} | accuracy(measure(some)) for name, some in groups.items() if some]
    study.publish(workspace, [row | {"model": counter.model} for row in rows])


def _sites(workspace: Workspace, table: Path | None, photos: list[LabelledPhoto]) -> list[str]:
    names = [photo.name for photo in find_labelled(workspace.data)]
    if table:
        sites = {name: site for name, (site, _) in read_column(table, PhotoIndex(names), None, ["site"]).items()}
    else:
        sites = {name: Path(name).parts[0] for name in names}
    by_stem = {Path(name).stem: site for name, site in sites.items()}
    return [by_stem.get(photo.image.stem.rpartition("-")[0], "unknown") for photo in photos]


def _within(outcome: Outcome, centre: bool) -> Outcome:
    """The centre is the middle half of each side, as for `--region centre`."""

    def kept(found: Detections) -> Detections:
        return found[(np.abs(found.centres / (outcome.width, outcome.height) - 0.5) < 0.25).all(axis=1) == centre]

    return replace(outcome, truth=kept(outcome.truth), counted=kept(outcome.counted), ranked=kept(outcome.ranked))
