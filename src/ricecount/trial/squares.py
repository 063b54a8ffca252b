"""Draws squares from a results folder, and writes their table and pictures."""

from itertools import groupby
from pathlib import Path

import numpy as np
import shapely

from ricecount.calibration.answers import SQUARES, write_table
from ricecount.calibration.cells import NO_PLOT, Cells, CountedPicture, lay_cells
from ricecount.calibration.draws import DRAWS, Draw, Draws, Square
from ricecount.calibration.estimate import find_cells
from ricecount.calibration.pictures import square_jpeg, view_of
from ricecount.calibration.sampling import draw_cells
from ricecount.counting.ground import camera_of
from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.errors import SettingError
from ricecount.images.find import RESULTS_MARK
from ricecount.images.origin import cut_out
from ricecount.trial.folder import Folder
from ricecount.trial.records import Record, write_whole
from ricecount.trial.summary import Summary


class SampledGround:
    """The cells of the last run's pictures."""

    def __init__(self, folder: Folder, summary: Summary, draws: Draws) -> None:
        self.names, self.ids, pictures, copies = list(summary.tallies), list[str](), [], dict[str, int]()
        for name in self.names:
            record = record_of(folder, summary, name)
            self.ids.append(picture := record.picture_id)
            copies[picture] = copies.get(picture, 0) + 1
            listed = summary.outlines.get(name, [(NO_PLOT, None)])
            outlines = {plot: shapely.from_wkb(outline) for plot, outline in listed}
            pictures.append(CountedPicture(f"{picture}.{copies[picture]}", record.result, outlines))
        self.cells: Cells = lay_cells(pictures, draws.grids)
        self.places = find_cells(self.cells, draws.squares)
        self.is_trained_on = self.cells.touching(self.ids, summary.trained_on)


def record_of(folder: Folder, summary: Summary, name: str) -> Record:
    record = Record.read(folder.record(name))
    if not record or (record.result.model, record.result.count) != (summary.model, summary.tallies[name].count):
        raise SettingError(f"{folder.record(name)} is not that of the last finished run: run `ricecount count` again")
    return record


def draw_squares(folder: Folder, summary: Summary, wanted: int, seed: int) -> list[Square]:
    """Adds to those that were drawn before. There are fewer than `wanted` where no more ground is left."""
    out, draws = folder.calibration, Draws.read(folder.calibration / DRAWS)
    if not draws.draws and (out / SQUARES).exists():
        raise SettingError(f"{out / SQUARES} exists, and {DRAWS} does not: move {out} away")
    ground = SampledGround(folder, summary, draws)
    cells, free = ground.cells, ~ground.is_trained_on
    free[list(ground.places.values())] = False
    if not free.any():
        raise SettingError(f"no ground of {folder.root} is left that is neither a square nor trained the model")
    indices, chances = draw_cells(cells, free, wanted, np.random.default_rng([seed, len(draws.draws)]))
    areas, squares = list(cells.grids), dict[int, Square]()
    for number, (index, chance) in enumerate(zip(indices.tolist(), chances, strict=True), len(draws.squares) + 1):
        tally, box = summary.tallies[ground.names[cells.picture[index]]], tuple(cells.boxes[index].tolist())
        view, zoom = view_of(box, tally.width, tally.height)
        place = {"file": str(tally.file), "area": areas[cells.area[index]], "box": box, "view": view, "zoom": zoom}
        squares[index] = Square(name=f"s{number:03}", probability=chance, **place)
    draws = Draws(draws=[*draws.draws, Draw(seed=seed, grids=cells.grids, squares=list(squares.values()))])

    with folder.scratch() as new:
        write_table(out, draws.squares, new / SQUARES)
        for picture, own in groupby(sorted(squares), lambda index: cells.picture[index]):
            _write_pictures(folder, summary, ground.names[picture], [squares[index] for index in own], new)
        write_whole(out / RESULTS_MARK, b"")  # so that squares are never counted as photos
        if (out / SQUARES).exists():
            (out / SQUARES).open("ab").close()  # fails before anything has changed, if a spreadsheet holds it
        for path in new.glob("*.jpg"):
            path.replace(out / path.name)
        write_whole(out / DRAWS, draws.encode())
        (new / SQUARES).replace(out / SQUARES)
    return list(squares.values())


def _write_pictures(folder: Folder, summary: Summary, name: str, squares: list[Square], out: Path) -> None:
    record = record_of(folder, summary, name)
    picture = Job.of(folder.source(name, record), Options.of(bands=record.made_from.get("bands"))).picture()
    position = camera_of(picture).position
    for square, pixels in zip(squares, cut_out(picture, [square.view for square in squares]), strict=True):
        (out / f"{square.name}.jpg").write_bytes(square_jpeg(square, pixels, record.picture_id, position))
