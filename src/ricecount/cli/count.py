from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import ricecount
from ricecount.cli.options import Device, MinScore, Model, Scale
from ricecount.errors import SettingError
from ricecount.images.find import gather_photos

if TYPE_CHECKING:
    from ricecount.counting.counter import Count, Failure


def count(
    paths: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    model: Model = ricecount.DEFAULT_MODEL,
    out: Annotated[Path | None, typer.Option(help="Write counts.csv, boxes and overlays into this folder.")] = None,
    overlays: Annotated[bool, typer.Option(help="With --out, draw the boxes on a copy of each photo.")] = True,
    labels: Annotated[
        Literal["yolo", "voc", "coco"] | None,
        typer.Option(help="With --out, write pre-labels to correct in this format."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a photo.")] = False,
    device: Device = "auto",
    scale: Scale = "auto",
    min_score: MinScore = None,
) -> None:
    """Count the panicles in photos. The exit status is 1 if any photo could not be read."""
    from ricecount.results.folder import count_into, with_prelabels

    if labels and not out:
        raise SettingError("--labels needs --out, the folder to write them into")
    photos, counter = gather_photos(paths), ricecount.load(model, device)
    if out:
        results = count_into(out, counter, photos, scale, min_score, overlays)
        if labels:
            results = with_prelabels(results, out, labels)
    else:
        results = counter.count_many(photos, scale, min_score)
    failures = _print_json(results) if as_json else _print_table(results, len(photos), counter.model, out)
    raise typer.Exit(1 if failures else 0)


def _print_json(results: Iterable[Count | Failure]) -> int:
    failures = 0
    for result in results:
        line = result.to_dict()
        failures += "error" in line
        print(json.dumps(line), flush=True)
    return failures


def _print_table(results: Iterable[Count | Failure], total: int, model: str, out: Path | None) -> int:
    from rich.console import Console
    from rich.progress import track
    from rich.table import Column, Table
    from rich.text import Text

    from ricecount.counting.counter import Failure

    console, status = Console(markup=False, highlight=False, emoji=False), Console(stderr=True)
    table = Table(Column("File", overflow="fold"), Column("Count", justify="right"), Column("Size"), Column("Scale"))
    failures = []
    for result in track(results, "Counting", total, console=status, transient=True, disable=not status.is_terminal):
        if isinstance(result, Failure):
            failures.append(f"Error: {result.file}: {result.error}")
        else:
            table.add_row(
                Text(str(result.file)), str(result.count), f"{result.width}×{result.height}", f"{result.scale:g}"
            )
    if table.row_count:
        console.print(table)
    print(f"{table.row_count} of {total} photos counted with {model}." + (f" The results are in {out}." if out else ""))
    for failure in failures:
        typer.echo(failure, err=True)
    return len(failures)
