import json
from pathlib import Path
from typing import Annotated

import typer

import ricecount
from ricecount.cli.options import (
    AreaM2,
    Bands,
    Book,
    BookColumn,
    CheckLayout,
    Classes,
    Column,
    Counts,
    Device,
    GsdMm,
    HeightM,
    InField,
    LabelFormat,
    MinScore,
    Model,
    PlotColumn,
    PlotLayer,
    Plots,
    Region,
    Regions,
    Scale,
)

TITLES = {
    "photos": "Photos",
    "plots": "Plots",
    "panicles": "True panicles",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "point_f1": "Point F1",
    "accuracy": "Accuracy",
    "map50": "mAP50",
    "map50_95": "mAP50-95",
    "r2": "Count R²",
    "rmse": "Count RMSE",
    "mae": "Count MAE",
    "mape": "Count MAPE, %",
    "bias": "Count bias",
    "rank_correlation": "Rank correlation",
    "visible_share": "Counted / in the field",
    "block_rmse": "Count RMSE in blocks",
}


def evaluate(
    dataset: Annotated[
        Path, typer.Argument(help="A folder of labelled photos; with --counts, of any, or a mosaic.", exists=True)
    ],
    model: Model = ricecount.DEFAULT_MODEL,
    counts: Counts = None,
    in_field: InField = False,
    column: Column = None,
    classes: Classes = None,
    label_format: LabelFormat = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Write each photo's counts and a scatter plot here.", show_default="with --counts, evaluation"
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    device: Device = "auto",
    scale: Scale = "auto",
    min_score: MinScore = None,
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
) -> None:
    """Measure a model against labelled photos, or against counts made by hand."""
    from rich.console import Console
    from rich.table import Table

    from ricecount.counting.options import Options
    from ricecount.errors import SettingError
    from ricecount.evaluation.compare import against_labels
    from ricecount.results.comparison import write_comparison
    from ricecount.trial.comparing import against_counts
    from ricecount.trial.inputs import PlotFiles

    ground = {"gsd_mm": gsd_mm, "height_m": height_m, "region": region, "area_m2": area_m2}
    options = Options.of(scale=scale, min_score=min_score, bands=bands, **ground)
    outlines = {"plots": plots, "plot_column": plot_column, "plot_layer": plot_layer, "check_layout": check_layout}
    files = PlotFiles.of(regions=regions, book=book, book_column=book_column, **outlines)
    if not counts and (in_field or files != PlotFiles() or not dataset.is_dir()):
        raise SettingError("a single picture, --in-field, --regions, --plots and --book need --counts")
    counter = ricecount.load(model, device)
    if counts:
        comparison = against_counts(counter, dataset, counts, column, in_field, options, files)
        out = out or Path("evaluation")
    else:
        comparison = against_labels(counter, dataset, classes or [], label_format, options)
    if out:
        write_comparison(out, comparison, counter.model)
        typer.echo(f"The counts and their scatter plot are in {out}.", err=True)
    for note in comparison.notes:
        typer.echo(f"Note: {note}", err=True)
    if flagged := sum(bool(row["flags"]) for row in comparison.rows):
        kind = "plots" if "plots" in comparison.measures else "photos"
        typer.echo(f"Note: {flagged} of {len(comparison.rows)} {kind} are flagged; --out lists them.", err=True)
    if as_json:
        print(json.dumps({"model": counter.model, **comparison.measures}))
        return
    table = Table("Measure")
    table.add_column(counter.model, justify="right")
    for key, value in comparison.measures.items():
        table.add_row(
            TITLES[key], "undefined" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
        )
    Console(markup=False).print(table)
