"""MLflow's own server, as the `mlflow.app` plug-in that `ricecount runs` starts."""

import sys
import warnings

with warnings.catch_warnings(action="ignore"):  # about MLflow's own imports, which users cannot change
    from mlflow.server.fastapi_app import app

__all__ = ["app"]

# Each GraphQL call tries to import MLflow's unused login module, and other calls crash while it is half imported.
sys.modules["mlflow.server.auth"] = None  # type: ignore[assignment]
