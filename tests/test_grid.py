"""Grids of plots with real sizes, alleys and blocks, named by their book."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from mosaics import CORNER, SHRINK, UTM, write_mosaic
from PIL import Image
from typer.testing import CliRunner

from ricecount.cli.main import app
from ricecount.errors import FieldError, RicecountError
from ricecount.fields.book import read_book
from ricecount.fields.grid import Layout, lay_grid
from ricecount.fields.mosaic_plots import MosaicPlots
from ricecount.fields.outlines import read_outlines
from ricecount.results.overlay import FOUND

STRAIGHT = "plot,row,col,variety\n" + "".join(f"{n + 1},{n // 3 + 1},{n % 3 + 1},V{n}\n" for n in range(6))


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def corners(left, top, right, bottom):
    points = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return " ".join(f"{CORNER[0] + x * SHRINK},{CORNER[1] - y * SHRINK}" for x, y in points)


def laid(blocks=((0, 0, 4, 11),), book=None, **given):
    """Each plot's bounds in metres, by its id."""
    if book:
        Path("book.csv").write_text(book)
    layout = Layout.of(corners=[corners(*block) for block in blocks], crs=UTM, book=book and "book.csv", **given)
    grid = lay_grid(layout)
    shapes = shapely.transform(grid.outlines(Path()).shapes, lambda points: (points - CORNER) * (1, -1) / SHRINK)
    return {
        str(plot.fields["plot"]): np.round(shape.bounds, 3).tolist()
        for plot, shape in zip(grid.plots, shapes, strict=True)
    }


@pytest.mark.parametrize(
    "sizes", [{"plot_size": "1x5"}, {"alleys": "0.5 x 1m"}, {"plot_size": "1×5", "alleys": ".5x1"}]
)
def test_a_plots_size_or_the_alleys_place_the_plots(sizes):
    plots = laid(rows=[2], columns=[3], serpentine=False, **sizes)
    assert (plots["2"], plots["6"]) == ([1.5, 0, 2.5, 5], [3, 6, 4, 11])


def test_blocks_are_numbered_on_or_named_by_the_book():
    blocks = [(0, 0, 2, 1), (5, 0, 8, 1)]
    assert laid(blocks, rows=[1], columns=[2, 3], first=101)["103"] == [5, 0, 6, 1]
    book = "plot,Rep,Range,Column\nd,10,4,C\nc,10,4,B\nb,9,4,B\na,9,4,A\ne,10,4,D\n"
    assert laid(blocks, book) == {n: [x, 0, x + 1, 1] for n, x in zip("abcde", (0, 1, 5, 6, 7), strict=True)}
    assert laid([(0, 0, 4, 1)], "plot,row,col\nb,1,2\nc,1,3\n", columns=[4]) == {"b": [1, 0, 2, 1], "c": [2, 0, 3, 1]}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"book": STRAIGHT, "plot_size": "5x1"}, "3 plots of 5 m take 15.00 m along a row, and the corners are 4.00"),
        ({"book": STRAIGHT, "plot_size": "1x4", "alleys": "0.5x1"}, "take 9.00 m from the first row to the last"),
        ({"book": STRAIGHT, "alleys": "3"}, "leave no room"),
        ({"book": STRAIGHT, "alleys": "0,5x1"}, "give --alleys in metres"),
        ({"book": STRAIGHT, "rows": [1]}, "rows 1 to 2, which do not fit"),
        ({"book": STRAIGHT, "serpentine": True}, "the ids are the book's"),
        ({"book": "plot,variety\n1,A\n"}, "needs columns of each plot's id, row and column"),
        ({"book": "plot,row,col\n1,1,1\n2,1,1\n"}, "plots 1 and 2 have the same row and column"),
        ({"book": "plot,row,col\n1,1,1\n2,,1\n"}, "no row or no column: 2"),
        ({"book": STRAIGHT, "blocks": [(0, 0, 1, 1), (2, 0, 3, 1)]}, "name one with --block-column"),
        ({"rows": [2]}, "give --rows and --columns"),
    ],
)
def test_a_layout_that_does_not_add_up_is_refused(given, cause):
    with pytest.raises(RicecountError, match=cause):
        laid(**given)


def plots(*options):
    done = CliRunner().invoke(app, ["plots", "--crs", UTM, *map(str, options)], catch_exceptions=False)
    assert done.exit_code == 0, done.output


def test_a_book_numbered_straight_never_gets_the_wrong_varieties():
    def varieties(book, *options):
        Path("book.csv").write_text(book)
        Path("plots.geojson").unlink(missing_ok=True)
        plots("--corners", corners(0, 0, 3, 2), "--rows", 2, "--columns", 3, *options)
        joined = MosaicPlots(read_outlines(Path("plots.geojson"), None, None), read_book(Path("book.csv"), None))
        places = sorted(zip(joined.attributes, joined.ids, strict=True), key=lambda p: (p[0]["row"], p[0]["column"]))
        return [joined.entries[plot].cells["variety"] for _, plot in places]

    bare = "plot,variety\n" + "".join(f"{n + 1},V{n}\n" for n in range(6))
    assert (
        varieties(STRAIGHT, "--book", "book.csv") == varieties(bare, "--no-serpentine") == [f"V{n}" for n in range(6)]
    )
    for book, cause in ((bare, "which nobody chose"), (STRAIGHT, "plot 4 is at row 2, column 3")):
        with pytest.raises(FieldError, match=cause):
            varieties(book)


def test_the_grid_is_drawn_on_its_mosaic_and_one_that_misses_it_is_not_written(tile):
    Path("book.csv").write_text(STRAIGHT)
    options = ("--book", "book.csv", "--mosaic", write_mosaic(Path("field.tif"), tile))
    with pytest.raises(FieldError, match="no plot lies on the mosaic"):
        plots("--corners", corners(50, 0, 53, 2), *options)
    plots("--corners", corners(0, 0, 0.9, 0.8), *options)
    drawn = np.asarray(Image.open("plots.geojson.jpg"), int)
    assert np.abs(drawn[20:180, 150].mean(axis=0) - FOUND).max() < 60  # between the first two plots, at 2 mm a pixel
