from pathlib import Path
from typing import Annotated, Literal

import typer

import ricecount
from ricecount.cli.options import Device, Model, Scale
from ricecount.images.find import gather_photos


def suggest(
    paths: Annotated[list[Path], typer.Argument(help="The photos of a flight, or folders of them.")],
    model: Model = ricecount.DEFAULT_MODEL,
    tiles: Annotated[int, typer.Option(min=1, max=1000, help="How many to draw.")] = 20,
    out: Annotated[Path, typer.Option(help="A new folder for the tiles and their pre-labels.")] = Path("to-label"),
    labels: Annotated[Literal["yolo", "voc", "coco"], typer.Option(help="The pre-labels' format.")] = "yolo",
    seed: Annotated[int, typer.Option(min=0, help="Another seed draws other tiles.")] = 0,
    device: Device = "auto",
    scale: Scale = "auto",
) -> None:
    """Draw tiles to label, and write them with the model's boxes to correct."""
    from ricecount.trial.suggestions import write_suggestions

    counter = ricecount.load(model, device)
    written, failures = write_suggestions(out, counter, gather_photos(paths), tiles, labels, scale, seed)
    if written:
        print(
            f"Wrote {written} tiles with the boxes of {counter.model} to {out}. Correct them, then import the folder."
        )
    for failure in failures:
        typer.echo(f"Error: {failure.file}: {failure.error}", err=True)
    raise typer.Exit(1 if failures else 0)
