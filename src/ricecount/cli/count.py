from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import ricecount
from ricecount.cli.options import Device, MinScore, Model, Scale
from ricecount.errors import SettingError
from ricecount.images.find import gather_photos


def _area(text: str, **more: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Areas and regions", **more)


def _trial(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Orthomosaics and plots", **more)


_FILE = {"exists": True, "dir_okay": False}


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
    gsd_mm: Annotated[float | None, _area("The side of a pixel at the canopy, in millimetres.")] = None,
    height_m: Annotated[
        float | None, _area("The camera's height above the canopy; the lens is read from EXIF.")
    ] = None,
    region: Annotated[str | None, _area('Count only in: centre, x1,y1,x2,y2, or "x,y x,y x,y", in pixels.')] = None,
    regions: Annotated[Path | None, _area("A table with each photo's own region, and its area_m2.", **_FILE)] = None,
    area_m2: Annotated[float | None, _area("The area of the region, or of each photo, if you know it.")] = None,
    bands: Annotated[str | None, _trial("Which bands are red, green and blue, such as 3,2,1.")] = None,
    plots: Annotated[Path | None, _trial("Plot outlines: GeoJSON, GeoPackage, shapefile or KML.", **_FILE)] = None,
    plot_column: Annotated[str | None, _trial("The field of --plots that holds the plot ids.")] = None,
    plot_layer: Annotated[str | None, _trial("The layer of --plots that holds them.")] = None,
    book: Annotated[Path | None, _trial("A CSV or xlsx to join.", "--book", "--field-book", **_FILE)] = None,
    book_column: Annotated[str | None, _trial("The column of --book that holds the plot ids.")] = None,
    check_layout: Annotated[bool, _trial("Refuse a book whose rows and columns differ from the plots'.")] = True,
) -> None:
    """Count the panicles in photos and orthomosaics. The exit status is 1 if any could not be counted."""
    from ricecount.cli.printing import print_json, print_tables
    from ricecount.cores import Spread, map_in_threads
    from ricecount.counting.counter import Counter
    from ricecount.counting.jobs import Job, for_each
    from ricecount.counting.options import Options
    from ricecount.fields.regions import read_regions
    from ricecount.locate import find_bundle
    from ricecount.results.folder import count_into, with_prelabels
    from ricecount.results.trial import Trial, TrialFiles

    if labels and not out:
        raise SettingError("--labels needs --out, the folder to write them into")
    if labels and (region or regions):
        raise SettingError("--labels cannot go with a region: the panicles outside it would be left unlabelled")
    if (plot_column or plot_layer) and not plots:
        raise SettingError("--plot-column and --plot-layer need --plots")
    if book_column and not book:
        raise SettingError("--book-column needs --book")
    ground = {"gsd_mm": gsd_mm, "height_m": height_m, "region": region, "area_m2": area_m2}
    common, photos = Options.of(scale=scale, min_score=min_score, bands=bands, **ground), gather_photos(paths)
    options, notes = read_regions(regions, photos, common) if regions else ([common] * len(photos), [])
    jobs = list(map(Job.of, photos, options))
    trial = Trial(jobs, TrialFiles(plots, plot_column, plot_layer, book, book_column, check_layout), out, notes)
    spread: Spread = map_in_threads
    with ExitStack() as stack:
        if scheduler:
            from ricecount.fields.cluster import on_cluster

            counter, spread = stack.enter_context(on_cluster(scheduler, find_bundle(model), device))
        else:
            counter = Counter.open(find_bundle(model), device)
        if out:
            results = count_into(out, counter, jobs, overlay_style if overlays else None, spread, trial.outputs)
            if labels:
                results = with_prelabels(results, out, labels)
        else:
            results = for_each(counter.attempt, jobs, spread)
        show = print_json if as_json else print_tables
        raise typer.Exit(1 if show(results, len(jobs), trial, counter.model) else 0)
