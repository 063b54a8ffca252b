from pathlib import Path
from typing import Annotated

import typer

import ricecount
from ricecount.cli.options import Device, Model, Scale
from ricecount.images.find import gather_photos


def baseline(
    paths: Annotated[list[Path], typer.Argument(help="Ordinary photos, or folders of them.")],
    model: Model = ricecount.DEFAULT_MODEL,
    out: Path = Path("baseline.json"),
    device: Device = "auto",
    scale: Scale = "auto",
) -> None:
    """Record what ordinary photos look like, for `serve --baseline` to tell drift by."""
    from ricecount.service.drift import take_baseline

    taken = take_baseline(ricecount.load(model, device), gather_photos(paths), scale)
    out.write_text(taken.model_dump_json(indent=2) + "\n", encoding="utf-8")
    print(f"Wrote the baseline of {taken.photos} photos for {taken.model} to {out}.")
