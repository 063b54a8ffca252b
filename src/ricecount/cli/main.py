"""Gathers the commands, and turns errors into messages."""

import io
import sys
from typing import Annotated

import typer

from ricecount import __version__
from ricecount.cli.baseline import baseline
from ricecount.cli.calibrate import calibrate
from ricecount.cli.count import count
from ricecount.cli.evaluate import evaluate
from ricecount.cli.import_ import import_
from ricecount.cli.init import init
from ricecount.cli.monitor import monitor
from ricecount.cli.plots import plots
from ricecount.cli.promote import promote
from ricecount.cli.runs import runs
from ricecount.cli.sample import sample
from ricecount.cli.serve import serve
from ricecount.cli.speed import speed
from ricecount.cli.suggest import suggest
from ricecount.errors import RicecountError
from ricecount.offline import stay_offline

EXTRAS = {
    "serve": ("bentoml",),
    "train": ("cv2", "dvc", "mlflow"),
    "geo": ("affine", "ijson", "pyogrio", "pyproj", "rasterio"),
    "cluster": ("distributed",),
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
COMMANDS = (
    *(count, calibrate, plots, evaluate, speed, suggest),
    *(serve, monitor, baseline, init, import_, sample, runs, promote),
)
for command in COMMANDS:
    app.command(command.__name__.rstrip("_"))(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ricecount {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Count rice panicles in drone and field photos."""


def main() -> None:
    stay_offline()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may not suit the terminal
    try:
        app()
    except (RicecountError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        extra = next((extra for extra, modules in EXTRAS.items() if error.name in modules), None)
        if not extra:
            raise
        sys.exit(f'Error: this needs the {extra} extra. In the repository, run: pip install ".[{extra}]"')
