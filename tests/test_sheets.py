import zipfile
from pathlib import Path

import openpyxl
import pytest

from ricecount.counting.options import Options
from ricecount.errors import FieldError, LabelError
from ricecount.fields.regions import read_regions
from ricecount.labels.pairing import PhotoIndex
from ricecount.labels.sheet import parse_count, read_column

PHOTOS = PhotoIndex(["007.jpg", "north/DJI_1.JPG", "south/DJI_1.JPG"])


def counts(tmp_path, content, column=None):
    (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    cells = read_column(tmp_path / "t.csv", PHOTOS, column, ["count"])
    return {name: parse_count(*cell) for name, cell in cells.items()}


@pytest.mark.parametrize(
    "content",
    [
        "file,count\n007.jpg,12.5\nnorth/DJI_1.JPG,40\n",
        "\ufeffFile,Count\r\n\r\n007,12.5\r\nnorth\\dji_1.jpg,40\r\n,\r\n",
        "file;count\n007.jpg;12,5\nD:\\trial\\north\\DJI_1.JPG;40,0\nsouth/DJI_1.JPG;\n",
        "Counts, by eye\n\nplot\t image \tcount\nA\t007.jpg\t 12,5\nB\tnorth/DJI_1\t40",
        '"","file","count"\n"1","007.jpg",1.25E+01\n"2","north/DJI_1.JPG",40\n"3","south/DJI_1.JPG",NA\n',
        "Name,Hybrid trial\nPhoto,by drone\nFileName,Count (by eye)\n007.jpg,12.5\nnorth/DJI_1.JPG,40\n",
        "image,filename,count\n1,007.jpg,12.5\n\ncount,filename\n40,north/DJI_1.JPG\n",
        'photo,count\n"007.jpg","12,5"\nnorth/DJI_1.JPG,40\nnorth/DJI_1.JPG,40\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    assert counts(tmp_path, content) == {"007.jpg": 12.5, "north/DJI_1.JPG": 40}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file;count\n007.jpg;1.234\n", "row 2: '1.234' could be thousands"),
        ("file,count\n007.jpg,12,5\n", "row 2: it has more cells"),
        ("file,count\n007.jpg,many\n", "'many' is not a count"),
        ("file,count\n7.jpg,1\n8.jpg,1\n", r"(?s)2 faults.*no photo '7.jpg'.*no photo '8.jpg'"),
        ("file,count\nDJI_1.JPG,1\n", "could mean north/DJI_1.JPG or south/DJI_1.JPG"),
        ("file,count\n007.jpg,1\n007,2\n", "another value in .*row 2"),
        ("file,anna,bo\n007.jpg,1,2\n", "--column; the columns are anna, bo"),
        ("file,plot\n007.jpg,101\n", "--column; the columns are plot"),
        ("file,count (per m2)\n007.jpg,101\n", "--column"),
        ("file,count,count\n007.jpg,1,2\n", "--column; the columns are count, count_3"),
        ("file,photo,count\n007.jpg,north/DJI_1,1\n", "the columns file and photo name different photos"),
        ("007.jpg,1\n", "no heading row"),
        ("file,count\n007.jpg,1\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_unclear_table_gets_its_cause(tmp_path, content, cause):
    with pytest.raises(LabelError, match=cause):
        counts(tmp_path, content)


def test_every_sheet_and_merged_cells_are_read(tmp_path):
    book = openpyxl.Workbook()
    for row in (["plot", "photo"], ["A", "north/DJI_1.JPG"], [None, "south/DJI_1.JPG"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    for row in (["photo", "plot"], ["007", "B"]):
        (book["Day 2"] if "Day 2" in book else book.create_sheet("Day 2")).append(row)
    book.save(tmp_path / "t.xlsx")
    assert [value for value, _ in read_column(tmp_path / "t.xlsx", PHOTOS, None, ["plot"]).values()] == ["A", "A", "B"]


def test_the_user_names_the_column(tmp_path):
    assert counts(tmp_path, "file,count,Second count\n007.jpg,1,2\n", "second_count") == {"007.jpg": 2}


def test_a_workbook_whose_styles_are_rejected_gets_a_message(tmp_path):
    openpyxl.Workbook().save(tmp_path / "good.xlsx")
    with zipfile.ZipFile(tmp_path / "good.xlsx") as good, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b"<fill>", b"<fill/><fill>"))
    with pytest.raises(LabelError, match=r"cannot be read as a workbook.*save it again"):
        read_column(tmp_path / "t.xlsx", PHOTOS, None, ["count"])


@pytest.mark.parametrize(("heading", "cell"), [("area (m2)", 0.25), ("Area m²", 0.25), ("QuadratArea_cm2", 2500)])
def test_a_regions_area_is_read_in_its_unit_and_what_is_not_used_is_named(tmp_path, heading, cell):
    (table := tmp_path / "t.csv").write_text(f"file,region,{heading},size\na,centre,{cell},1\nb,centre,,\n", "utf-8")
    options, notes = read_regions(table, [Path("a.jpg")], Options())
    assert options[0].area_m2 == pytest.approx(0.25)
    assert [note.rpartition(" ")[2] for note in notes] == ["size", "b"]
    table.write_text("file,region,area (mu)\na,centre,1\n")
    with pytest.raises(FieldError, match="the unit of area"):
        read_regions(table, [Path("a.jpg")], Options())
