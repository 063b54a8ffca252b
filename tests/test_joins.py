"""Each plot gets its own row of the book, or the run is refused with the cause."""

import csv
import random
from pathlib import Path

import numpy as np
import pytest
import shapely

from ricecount.errors import FieldError, RicecountError
from ricecount.fields.book import read_book
from ricecount.fields.mosaic_plots import MosaicPlots
from ricecount.fields.outlines import Outlines
from ricecount.fields.photo_join import join_photos

TITLES = [["Name", "Hybrid trial"], ["Yield trial, north"], [], ["Site", "Nanjing", "ID", "H-24"]]
FOUR = "plot,variety\n1,A\n2,B\n3,C\n4,D\n"


@pytest.fixture
def book(tmp_path):
    def write(text, column=None):
        (tmp_path / "book.csv").write_text(text, encoding="utf-8")
        return read_book(tmp_path / "book.csv", column)

    return write


def outlines(fields, given=None):
    """Each field's values are a list, or a text of single letters."""
    cells = {name: list(map(str, values)) for name, values in fields.items()}
    shapes = np.full(max(map(len, cells.values()), default=4), shapely.box(0, 0, 1, 1))
    return Outlines(Path("plots.shp"), shapes, None, cells, given, [])


def column_of(plots, name="variety"):
    return [plots.entries[plot].cells[name] if plot in plots.entries else None for plot in plots.ids]


def scrambled(rng, path):
    """Writes a book. Returns the outlines' fields, each outline's variety, and whether the join is beyond doubt."""
    count, first = rng.randint(3, 30), rng.choice([1, 1, 101])
    numbers = rng.sample(range(first, first + count), count)
    prefix = rng.choice(["", "", "P", "T24-"])
    listed = [number for number in rng.sample(numbers, count) if rng.random() > 0.1] or numbers

    def side(plots):
        spell = rng.choice(["{}{}", "{}{:04}", "{}{}" if prefix else "{}{}.0"]).format
        name = rng.choice(["plot", "Plot No.", "PlotID", "plot_number", "PLOT #", "observationUnitName", "id", "Name"])
        columns = {name: [rng.choice([str, str.lower])(spell(prefix, plot)) for plot in plots]}
        for extra in rng.sample(["id", "FID", "OBJECTID", "plot_id", "unique_id", "entry"], rng.choice([0, 0, 1, 2])):
            start = rng.choice([0, 1, 1, 38857])
            columns.setdefault(
                extra, rng.choice([range(start, start + len(plots)), [0] * len(plots), [""] * len(plots)])
            )
        return columns

    fields, columns = side(numbers), side(listed)
    is_plain = len(fields) == len(columns) == 1
    columns["variety"] = [f"v{plot}" for plot in listed]
    columns = dict(rng.sample(list(columns.items()), len(columns)))
    titles = rng.sample(TITLES, rng.randint(0, 3))
    with path.open("w", newline="") as file:
        rows = [*titles, list(columns), *zip(*columns.values(), strict=True)]
        csv.writer(file, delimiter=rng.choice(",;\t")).writerows(rows)
    truth = [f"v{plot}" if plot in listed else None for plot in numbers]
    return dict(rng.sample(list(fields.items()), len(fields))), truth, is_plain


def test_scrambled_files_are_joined_rightly_or_refused(tmp_path):
    refusals, runs = {}, 600
    for seed in range(runs):
        fields, truth, is_plain = scrambled(random.Random(seed), tmp_path / "book.csv")
        try:
            plots = MosaicPlots(outlines(fields), read_book(tmp_path / "book.csv", None))
        except RicecountError as error:
            refusals[seed] = is_plain, str(error)
        else:
            assert column_of(plots) == truth, seed
    assert [seed for seed, (is_plain, cause) in refusals.items() if is_plain or "-column" not in cause] == []
    assert len(refusals) < runs / 3


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"Id": "0000", "Name": "1234"}, FOUR),
        ({"FID": "0123", "PlotNo": "1234"}, FOUR),
        ({"id": "wxyz"}, "Plot,Barcode,variety\n1,w,A\n2,x,B\n3,y,C\n4,z,D\n"),
        ({"label": "wxyz", "area": "5678"}, "plot,variety\nw,A\nx,B\ny,C\nz,D\n"),
        ({"plot": "1234"}, "plot_id,plot_number,entry,variety\n38857,1,4,A\n38858,2,3,B\n38859,3,2,C\n38860,4,1,D\n"),
        ({"plot_id": "pqpq", "unique_id": "1234"}, "plot_id,unique_id,variety\np,1,A\nq,2,B\np,3,C\nq,4,D\n"),
        ({"id": "4321", "plot": "1234"}, "id,plot,variety\n4,1,A\n3,2,B\n2,3,C\n1,4,D\n"),
        (
            {"plot": "1234", "row": "0011", "col": "0101"},
            "plot,Row,Range,variety\n1,1,1,A\n2,2,1,B\n3,1,2,C\n4,2,2,D\n",
        ),
        ({"plot": "1234"}, f"Name,Hybrid trial\nID,H-24\n{FOUR}\nName,Signature\n"),
    ],
)
def test_the_columns_that_match_are_chosen(book, fields, text):
    assert column_of(MosaicPlots(outlines(fields), book(text))) == list("ABCD")


@pytest.mark.parametrize(
    ("fields", "text", "cause"),
    [
        ({"id": "1234", "PlotNo": "4321"}, FOUR, "disagree.*--plot-column PlotNo .*--plot-column id "),
        ({"id": "1234", "parcela": "4321"}, FOUR, "disagree.*--plot-column parcela"),
        ({"id": "1234", "plot": "4322"}, FOUR, "disagree"),
        ({"FID": "0123"}, FOUR, "`FID` of plots.shp looks like a row number.*`order`"),
        ({"plot": "1234"}, "id,variety\n0,A\n1,B\n2,C\n3,D\n", "`id` of .*book.csv looks like a row number"),
        ({}, FOUR, "only row numbers.*--plot-column order"),
        ({"id": "1234", "plot": "wxyz"}, FOUR, "only `id` of plots.shp matches"),
        ({"plot": "4567"}, FOUR, "only 1 of the 4 plots"),
        ({"plot": "wxyz", "block": "aabb"}, FOUR, "no id in.*`plot`; --plot-column .* block.*--book-column .* variety"),
        ({"plot_id": "pqpq", "unique_id": "1234"}, None, "2 plots have the id 'p'.*`plot_id`.*unique_id"),
        ({"plot": "12"}, "plot,code,variety\n1,x,A\n1,y,B\n2,z,C\n", "plot 1 is also in.*--book-column .* code"),
        (
            {"plot": "1234", "row": "1122", "column": "1221"},
            "plot,rowNumber,colNumber\n1,1,1\n2,1,2\n3,2,1\n4,2,2\n",
            "plot 3 is at row 2, column 2 in the outlines, but at rowNumber 2, colNumber 1.*--no-check-layout",
        ),
    ],
)
def test_a_join_in_doubt_is_refused_with_its_options(book, fields, text, cause):
    with pytest.raises(FieldError, match=f"(?s){cause}"):
        MosaicPlots(outlines(fields), text and book(text))


def test_the_options_settle_a_doubt(book):
    assert column_of(MosaicPlots(outlines({"id": "1234", "PlotNo": "4321"}, "PlotNo"), book(FOUR))) == list("DCBA")
    assert column_of(MosaicPlots(outlines({"FID": "0123"}, "order"), book(FOUR))) == list("ABCD")
    mirrored = outlines({"plot": "12", "row": "11", "col": "12"}), book("plot,row,col\n1,1,2\n2,1,1\n")
    assert column_of(MosaicPlots(*mirrored, check_layout=False), "col") == ["2", "1"]


def test_without_a_book_empty_ids_give_way_to_names_or_to_the_order():
    assert MosaicPlots(outlines({"id": [""] * 2, "name": "pq"}), None).ids == ["p", "q"]
    numbered = MosaicPlots(outlines({"id": [""] * 2}), None)
    assert (numbered.ids, "numbered from 1" in numbered.notes[0]) == (["1", "2"], True)


def test_a_long_table_gets_a_column_for_each_trait(book):
    scores = [(1, "gpp", 90), (1, "gpp", 110), (1, "ssr", 80), (1, "tgw", 25), (2, "gpp", 70)]
    rows = "".join(f"T{plot},{plot},{trait},{value},t{value},x{value}\n" for plot, trait, value in scores)
    plots = MosaicPlots(outlines({"plot": "12"}), book(f"plot_id,plot,trait,value,timeStamp,location\n{rows}"))
    assert plots.entries["1"].cells == {"plot_id": "T1", "gpp": "90; 110", "ssr": "80", "tgw": "25"}
    assert [plots.entries[plot].grams_a_panicle for plot in "12"] == [2, None]
    assert "left out: timeStamp, location" in plots.notes[0]


def test_breedbases_download_is_read_without_its_title_and_its_plants(book):
    rows = "".join(f"{level},t{plot}{level},{plot},v{plot}\n" for plot in (1, 2) for level in ("plot", "plant"))
    text = f'"Date of Download: 2024-08-20"\n\nobservationLevel,observationUnitName,plotNumber,germplasmName\n{rows}'
    assert column_of(MosaicPlots(outlines({"plot": "21"}), book(text)), "germplasmName") == ["v2", "v1"]


def test_field_books_photos_go_to_the_id_that_they_start_with(book):
    names = ["T_1_canopy_2024-08-20 10_15_31.120+08_00", "T_1_2_top_view_1_2024-08-20-10-15-31"]
    photos = [Path(f"{name}.jpg") for name in (*names, "T_1_3_top_2024-08-20 10_15_31")]
    joined = join_photos(photos, book("plot_id,plot\nT_1,1\nT_1_2,2\n"))
    assert joined.photos == {"T_1": [str(photos[0])], "T_1_2": [str(photos[1])]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,plot\n1,2\n2,1\n", "disagree.*--book-column plot .*--book-column id"),
        ("plot,code\n8,1\n9,2\n", "no photo .* by `plot` .8, 9.*--book-column among plot, code"),
        ("file,plot,plot_name\n1,7,north7\n2,7,south7\n", "plot 7 is several plots by plot_name"),
    ],
)
def test_photos_whose_plots_are_in_doubt_are_refused(book, text, cause):
    with pytest.raises(FieldError, match=f"(?s){cause}"):
        join_photos([Path("photos/1.jpg"), Path("photos/2.jpg")], book(text))
