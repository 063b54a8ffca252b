from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import ricecount
from ricecount.cli.options import (
    AreaM2,
    Bands,
    BlockColumn,
    Book,
    BookColumn,
    Cameras,
    CheckLayout,
    CheckSurface,
    Date,
    DateOrder,
    Device,
    EarlierFlights,
    GsdMm,
    HeightM,
    MinScore,
    Model,
    PlotColumn,
    PlotLayer,
    Plots,
    Region,
    Regions,
    Scale,
    Surface,
    SurfaceOffsetM,
    Traits,
    VarietyColumn,
    Views,
)


def count(
    paths: Annotated[list[Path], typer.Argument(help="Photos or orthomosaics, or folders of them.")],
    model: Model = ricecount.DEFAULT_MODEL,
    out: Annotated[Path | None, typer.Option(help="Write tables, boxes, overlays and maps into this folder.")] = None,
    overlays: Annotated[bool, typer.Option(help="With --out, mark the panicles on a copy of each photo.")] = True,
    overlay_style: Annotated[Literal["dots", "boxes"], typer.Option(help="How overlays mark a panicle.")] = "dots",
    labels: Annotated[
        Literal["yolo", "voc", "coco"] | None,
        typer.Option(help="With --out, write pre-labels to correct in this format."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a picture.")] = False,
    device: Device = "auto",
    scale: Scale = "auto",
    min_score: MinScore = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler to do the counting.")] = None,
    gsd_mm: GsdMm = None,
    height_m: HeightM = None,
    region: Region = None,
    area_m2: AreaM2 = None,
    bands: Bands = None,
    regions: Regions = None,
    plots: Plots = None,
    plot_column: PlotColumn = None,
    plot_layer: PlotLayer = None,
    book: Book = None,
    book_column: BookColumn = None,
    check_layout: CheckLayout = True,
    cameras: Cameras = None,
    surface: Surface = None,
    surface_offset_m: SurfaceOffsetM = 0,
    views: Views = 3,
    check_surface: CheckSurface = True,
    date: Date = None,
    date_order: DateOrder = None,
    earlier_flights: EarlierFlights = True,
    variety_column: VarietyColumn = None,
    block_column: BlockColumn = None,
    traits: Traits = None,
) -> None:
    """Count the panicles in photos and orthomosaics. The exit status is 1 if any could not be counted."""
    from ricecount.cli.printing import print_json, print_tables
    from ricecount.cores import Spread, map_in_threads
    from ricecount.locate import find_bundle
    from ricecount.trial.trial import Trial

    ground = {"gsd_mm": gsd_mm, "height_m": height_m, "region": region, "area_m2": area_m2, "regions": regions}
    outlines = {"plots": plots, "plot_column": plot_column, "plot_layer": plot_layer}
    given: dict[str, Any] = {"scale": scale, "min_score": min_score, "bands": bands, **ground, **outlines}
    given |= {"book": book, "book_column": book_column, "check_layout": check_layout}
    given |= {"cameras": cameras, "surface": surface, "surface_offset_m": surface_offset_m}
    given |= {"views": views, "check_surface": check_surface}
    given |= {"overlays": overlay_style if overlays else None, "labels": labels}
    given |= {"date": date, "date_order": date_order, "earlier_flights": earlier_flights}
    given |= {"variety_column": variety_column, "block_column": block_column}
    given["traits"] = dict(trait.partition("=")[::2] for trait in traits or ())
    spread: Spread = map_in_threads
    with ExitStack() as stack:
        if scheduler:
            from ricecount.trial.cluster import on_cluster

            counter, spread = stack.enter_context(on_cluster(scheduler, find_bundle(model), device))
        else:
            counter = ricecount.load(model, device)
        run = partial(Trial(out).count, paths, counter, spread=spread, **given)
        summary = print_json(run, with_plots=bool(plots)) if as_json else print_tables(run, out)
    raise typer.Exit(1 if summary.failures else 0)
