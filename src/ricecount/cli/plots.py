from pathlib import Path
from typing import Annotated

import typer


def plots(
    corners: Annotated[
        str, typer.Option(help='The field\'s corners in order, "x,y x,y x,y x,y": first at plot 1, then along its row.')
    ],
    rows: Annotated[int, typer.Option(min=1)],
    columns: Annotated[int, typer.Option(min=1, help="Plots in each row.")],
    crs: Annotated[str, typer.Option(help="Of the corners. The default is longitude, latitude.")] = "EPSG:4326",
    buffer_m: Annotated[float, typer.Option(min=0, max=1000, help="Take this much off every side of a plot.")] = 0,
    serpentine: Annotated[bool, typer.Option(help="Number every second row backwards.")] = True,
    first: Annotated[int, typer.Option(min=0, max=10**9, help="The first plot's number.")] = 1,
    out: Annotated[Path, typer.Option(help="A .geojson, .gpkg or .shp file.")] = Path("plots.geojson"),
) -> None:
    """Lay a grid of plots between four corners, for `count --plots`."""
    from ricecount.fields.grid import write_grid

    area = write_grid(out, corners, crs, rows, columns, buffer_m, serpentine, first)
    print(f"Wrote {rows * columns} plots of {area:.4g} m² to {out}.")
