from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ricecount.cli.options import Bands

_FILE: dict[str, Any] = {"exists": True, "dir_okay": False}


def plots(
    corners: Annotated[
        list[str],
        Option(
            help='The outer corners in order, "x,y x,y x,y x,y": at the first plot, then along its row. One a block.'
        ),
    ],
    rows: Annotated[list[int] | None, Option(min=1, help="Once, or once a block.")] = None,
    columns: Annotated[list[int] | None, Option(min=1, help="Plots in each row. Once, or once a block.")] = None,
    book: Annotated[Path | None, Option(help="Take the ids from this book's rows and columns.", **_FILE)] = None,
    book_column: Annotated[str | None, Option(help="The column of --book that holds the plot ids.")] = None,
    block_column: Annotated[str | None, Option(help="The column of --book that says whose corners a plot has.")] = None,
    crs: Annotated[str, Option(help="Of the corners. The default is longitude, latitude.")] = "EPSG:4326",
    plot_size: Annotated[str | None, Option(help="In metres, along a row and across it, as in 1.2x5.")] = None,
    alleys: Annotated[str | None, Option(help="Metres between a row's plots and between rows, as in 0.3x1.")] = None,
    buffer_m: Annotated[float, Option(min=0, max=1000, help="Take this much off every side of a plot.")] = 0,
    serpentine: Annotated[bool | None, Option(help="Without --book: whether every second row runs backwards.")] = None,
    first: Annotated[int | None, Option(min=0, max=10**9, help="Without --book: the first plot's number.")] = None,
    mosaic: Annotated[Path | None, Option(help="Draw the grid on this mosaic, to check it.", **_FILE)] = None,
    bands: Bands = None,
    out: Annotated[Path, Option(help="A .geojson, .gpkg or .shp file.")] = Path("plots.geojson"),
) -> None:
    """Lay a grid of plots between four corners, for `count --plots`."""
    from ricecount.counting.options import Options
    from ricecount.fields.grid import Layout, check_is_free, lay_grid
    from ricecount.fields.layout import NUMBERING
    from ricecount.results.grid_picture import grid_jpeg

    check_is_free(out)
    sizes = {"rows": rows or [], "columns": columns or [], "plot_size": plot_size, "alleys": alleys}
    ids = {"book": book, "book_column": book_column, "block_column": block_column}
    given: dict[str, Any] = {**sizes, **ids, "serpentine": serpentine, "first": first}
    grid = lay_grid(Layout.of(corners=corners, crs=crs, buffer_m=buffer_m, **given))
    picture = grid_jpeg(grid, out, mosaic, Options.of(bands=bands).bands) if mosaic else None
    grid.write(out)
    print(f"Wrote {len(grid.plots)} plots of {grid.mean_area_m2:,.2f} m² to {out}.")
    if picture:
        (drawn := out.with_name(f"{out.name}.jpg")).write_bytes(picture)
        print(f"Check them in {drawn}.")
    if NUMBERING in grid.plots[0].fields:
        print("Every second row is numbered backwards. To join a book, give --book, --serpentine or --no-serpentine.")
