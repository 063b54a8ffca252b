"""MLflow's record of a workspace: its runs, and every model as a registered version."""

import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import mlflow
from mlflow.exceptions import MlflowException

from ricecount import __version__
from ricecount.bundle import CARD, Bundle
from ricecount.errors import ModelError
from ricecount.offline import CACHE
from ricecount.training import store
from ricecount.workspace import Workspace

NAME = "ricecount"  # of the experiment and of the registered model
CHAMPION = "champion"


class Registry:
    def __init__(self, workspace: Workspace) -> None:
        logging.getLogger("mlflow").setLevel(logging.ERROR)
        os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
        self.workspace, self.server = workspace, os.environ.get("MLFLOW_TRACKING_URI")
        mlflow.set_tracking_uri(self.server or store.database_uri(workspace))
        try:
            self.client = mlflow.MlflowClient()
            experiment = self.client.get_experiment_by_name(NAME)
        except MlflowException as error:  # such as a store of an older MLflow; the message gives the upgrade
            raise ModelError(f"MLflow cannot open its store: {error.message}") from None
        if experiment and not self.server:
            store.follow_move(workspace, experiment.artifact_location)

    def open_run(self, name: str, run_id: str | None = None) -> mlflow.ActiveRun:
        """Continues a run, or starts one if there is none or it was tracked elsewhere."""
        if not self.client.get_experiment_by_name(NAME):
            self.client.create_experiment(NAME, None if self.server else store.files_uri(self.workspace))
        mlflow.set_experiment(NAME)
        if run_id and mlflow.search_runs(filter_string=f"run_id = '{run_id}'", output_format="list"):
            return mlflow.start_run(run_id)
        git = subprocess.run(
            ["git", "rev-parse", "--verify", "-q", "HEAD"], capture_output=True, text=True, check=False
        )
        return mlflow.start_run(run_name=name, tags={"mlflow.source.git.commit": git.stdout.strip()})

    def version_of(self, bundle: Bundle) -> str | None:
        versions = self.client.search_model_versions(f"name = '{NAME}' and tags.bundle = '{bundle.id}'")
        return str(versions[0].version) if versions else None

    def register(self, bundle: Bundle) -> str:
        """Adds the bundle to the open run, unless it is a version already, and returns its version."""
        if version := self.version_of(bundle):
            return version
        logged = mlflow.pyfunc.log_model(
            name="model",
            python_model=str(Path(__file__).with_name("mlflow_model.py")),
            artifacts={"bundle": str(bundle.folder)},
            # As a comment, because ricecount is on no index, and a name there could be a stranger's package.
            pip_requirements=[f"# ricecount {__version__}, installed from its repository"],
        )
        tags = {"bundle": bundle.id, "network": bundle.card.network, "data_hash": bundle.card.data_hash}
        return str(mlflow.register_model(logged.model_uri, NAME, tags=tags).version)

    def name_champion(self, bundle: Bundle) -> str:
        """Points the alias at the bundle. One that came by `dvc pull` is registered first."""
        version = self.version_of(bundle)
        if version is None:
            with self.open_run(bundle.card.name):
                version = self.register(bundle)
        self.client.set_registered_model_alias(NAME, CHAMPION, version)
        return version

    def fetch(self, uri: str) -> Bundle:
        """Downloads `models:/NAME@ALIAS` or `models:/NAME/VERSION` into the user's cache."""
        with tempfile.TemporaryDirectory() as download:
            try:
                mlflow.artifacts.download_artifacts(uri, dst_path=download)
            except MlflowException as error:
                raise ModelError(f"MLflow cannot supply {uri}: {error.message}") from None
            card = next(Path(download).rglob(CARD), None)
            if card is None:
                raise ModelError(f"{uri} is not a ricecount model")
            folder = CACHE / "registry" / Bundle.open(card.parent).id
            return Bundle.open(shutil.copytree(card.parent, folder, dirs_exist_ok=True))
