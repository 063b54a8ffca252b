"""The devices study: each runtime's speed on this machine."""

from pathlib import Path

from ricecount.evaluation.speed import time_runtimes
from ricecount.locate import find_bundle
from ricecount.pipeline.params import Params, read_settings
from ricecount.pipeline.studies.study import Study
from ricecount.workspace import Workspace


class Devices(Study):
    timed: list[str]


def run(workspace: Workspace, params: Params) -> None:
    study, rows = read_settings(Path("params.yaml"), Devices), []
    for bundle in map(find_bundle, study.timed):
        network = bundle.card.network
        rows += [{"variant": f"{network}, {row.pop('runtime')}"} | row for row in time_runtimes(bundle)]
    study.publish(workspace, rows)
