import os

from ricecount.cli.options import Port
from ricecount.errors import SettingError


def runs(port: Port = 5000) -> None:
    """Show this workspace's runs and models in MLflow's UI, on loopback and without its telemetry."""
    from mlflow.cli import cli

    from ricecount.service.launch import check_port
    from ricecount.training.registry import NAME, Registry
    from ricecount.training.store import database_uri
    from ricecount.workspace import Workspace

    registry = Registry(Workspace.find())
    if registry.server:
        raise SettingError("the runs are at MLFLOW_TRACKING_URI: open that server, or unset it to see the local ones")
    check_port("127.0.0.1", port)
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # its many workers are for features that we do not use
    experiment = registry.client.get_experiment_by_name(NAME)  # MLflow's front page is about language models
    page = f"/#/experiments/{experiment.experiment_id}/runs?workflowType=machine_learning" if experiment else ""
    print(f"MLflow: http://127.0.0.1:{port}{page}", flush=True)
    where = ["--host", "127.0.0.1", "--port", str(port), "--backend-store-uri", database_uri(registry.workspace)]
    how = ["--app-name", "ricecount", "--workers", "1", "--no-serve-artifacts", "--uvicorn-opts", "--log-level warning"]
    cli(["server", *where, *how])
