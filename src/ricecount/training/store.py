"""A workspace's own MLflow store: `mlflow.db`, and the runs' files in `mlruns/`."""

import sqlite3
from contextlib import closing

from ricecount.workspace import Workspace

# Where MLflow keeps the absolute address of those files. Its API cannot change one.
_ADDRESSES = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def database_uri(workspace: Workspace) -> str:
    """MLflow's own default follows the working directory, which differs between pipelines."""
    return f"sqlite:///{(workspace.root / 'mlflow.db').as_posix()}"


def files_uri(workspace: Workspace) -> str:
    return (workspace.root / "mlruns").as_uri()


def follow_move(workspace: Workspace, recorded: str) -> None:
    """Or a moved workspace could not roll back, and a copy would write into its original."""
    if recorded == files_uri(workspace) or not (workspace.root / "mlruns").is_dir():
        return
    with closing(sqlite3.connect(workspace.root / "mlflow.db")) as database, database:
        for table, column in _ADDRESSES.items():
            database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (recorded, files_uri(workspace)))
