from pathlib import Path
from typing import Annotated

import typer

import ricecount
from ricecount.cli.options import Column, Counts, InField


def calibrate(
    folder: Annotated[Path, typer.Argument(help="The --out of a count.", exists=True, file_okay=False)],
    draw: Annotated[int | None, typer.Option(help="Draw this many more squares to count; 30 is a good start.")] = None,
    seed: Annotated[int, typer.Option(help="With --draw: another seed draws other squares.")] = 0,
    precision: Annotated[float, typer.Option(help="Say how many more counts give ± this many percent.")] = 5,
    counts: Counts = None,
    column: Column = None,
    in_field: InField = False,
) -> None:
    """Correct a trial's counts, with 95% intervals, from a few that you make by hand."""
    from ricecount.cli.printing import print_calibration
    from ricecount.errors import SettingError

    trial = ricecount.open_trial(folder)
    if draw is None:
        print_calibration(trial.calibrate(counts, column=column, in_field=in_field, precision=precision), folder)
        return
    if counts or column or in_field:
        raise SettingError("--draw only draws squares: give --counts in a command of its own")
    squares, out = trial.draw(draw, seed), folder / "calibration"
    fewer = " No more are left." if len(squares) < draw else ""
    print(f"Drew {len(squares)} squares, {squares[0].name} to {squares[-1].name}.{fewer} Their pictures are in {out}.")
    print("Count the panicles whose centre is inside the white line, in the order of the names.")
    print(f"Type each count into {out / 'squares.csv'}, or save points beside the pictures. Then run:")
    print(f"  ricecount calibrate {folder}")
