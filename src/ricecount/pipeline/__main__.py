"""`python -m ricecount.pipeline STAGE [MODEL]`, as `dvc.yaml` calls it."""

import sys
from importlib import import_module

from ricecount.errors import RicecountError
from ricecount.pipeline.params import read_params
from ricecount.pipeline.template import link_code
from ricecount.pipeline.waiting import pass_over, waits
from ricecount.workspace import Workspace


def main(stage: str, *names: str) -> None:
    try:
        workspace = Workspace.find()
        link_code(workspace)
        params = read_params(workspace.root / "params.yaml")
        if stage in ("train", "export", "evaluate") and waits(workspace, params, *names):
            pass_over(workspace, params, stage, *names)
        else:
            import_module(f"ricecount.pipeline.{stage}").run(workspace, params, *names)
    except (RicecountError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
