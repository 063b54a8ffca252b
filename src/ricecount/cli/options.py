"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

Model = Annotated[str, Option(help="A packaged model, champion, a bundle's folder, or models:/NAME@ALIAS.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Scale = Annotated[
    str, Option(help="Resize photos by this factor first; auto finds it from the ground resolution or the picture.")
]
MinScore = Annotated[float | None, Option(help="Count boxes from this score up, in place of the model's threshold.")]
Classes = Annotated[
    list[str] | None, Option("--class", help="A class to count, where labels have several. Repeatable.")
]
LabelFormat = Annotated[
    Literal["yolo", "voc", "coco", "labelme", "cvat", "label-studio", "cell-counter"] | None,
    Option("--format", help="Which labels to read, where there are several formats."),
]
Column = Annotated[str | None, Option(help="The table's column to use, where it is not clear.")]
Counts = Annotated[
    Path | None,
    Option(help="A CSV or xlsx of counts made by hand, by photo, plot or quadrat.", exists=True, dir_okay=False),
]
InField = Annotated[
    bool, Option("--in-field", help="--counts are of all panicles, hidden ones too, made in the field.")
]
Port = Annotated[int, Option(min=1, max=65535)]
BaselineFile = Annotated[
    Path | None,
    Option("--baseline", help="From `ricecount baseline`, to watch for drift.", exists=True, dir_okay=False),
]

_AREAS = "Areas and regions"
GsdMm = Annotated[
    float | None, Option(help="The side of a pixel at the canopy, in millimetres.", rich_help_panel=_AREAS)
]
HeightM = Annotated[
    float | None,
    Option(help="The camera's height above the canopy; the lens is read from EXIF.", rich_help_panel=_AREAS),
]
Region = Annotated[
    str | None,
    Option(
        help='Count only in x1,y1,x2,y2 or "x,y x,y x,y", in pixels; or in the centre, '
        "where downwash hides panicles in low flights.",
        rich_help_panel=_AREAS,
    ),
]
Regions = Annotated[
    Path | None,
    Option(
        help="A table with each photo's own region, and its area_m2.",
        rich_help_panel=_AREAS,
        exists=True,
        dir_okay=False,
    ),
]
AreaM2 = Annotated[
    float | None, Option(help="The area of the region, or of each photo, if you know it.", rich_help_panel=_AREAS)
]
Bands = Annotated[str | None, Option(help="Which bands of a mosaic are red, green and blue, such as 3,2,1.")]


def _trial(text: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=text, rich_help_panel="Orthomosaics and plots", **more)


_FILE = {"exists": True, "dir_okay": False}
Plots = Annotated[Path | None, _trial("Plot outlines: GeoJSON, GeoPackage, shapefile or KML.", **_FILE)]
PlotColumn = Annotated[str | None, _trial("The field of --plots that holds the plot ids.")]
PlotLayer = Annotated[str | None, _trial("The layer of --plots that holds them.")]
Book = Annotated[Path | None, _trial("A CSV or xlsx to join.", "--book", "--field-book", **_FILE)]
BookColumn = Annotated[str | None, _trial("The column of --book that holds the plot ids.")]
CheckLayout = Annotated[bool, _trial("Refuse a book whose rows and columns differ from the plots'.")]


def _flight(text: str, **more: Any) -> Any:
    return Option(help=text, rich_help_panel="Plots in a flight's own photos", **more)


Cameras = Annotated[
    Path | None, _flight("Solved by OpenDroneMap, Metashape or Pix4D. Without it, DJI's RTK tags.", exists=True)
]
Surface = Annotated[
    str | None, _flight("The canopy's elevation, in the cameras' vertical datum.", metavar="DSM|METRES")
]
SurfaceOffsetM = Annotated[float, _flight("Add this to --surface: a geoid's height, or the crop's on bare ground.")]
Views = Annotated[int, _flight("Count each plot in so many photos, and give the mean.")]
CheckSurface = Annotated[bool, _flight("Refuse an elevation that the photos contradict.")]


def _season(text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel="Dates and varieties")


Date = Annotated[str | None, _season("The day of this flight, such as 2024-08-22, in place of names and tags.")]
DateOrder = Annotated[Literal["ymd", "dmy", "mdy"] | None, _season("How to read a date such as 03-09-2024 or 240903.")]
EarlierFlights = Annotated[bool, _season("Keep the flights of other dates that --out holds in its tables.")]
VarietyColumn = Annotated[str | None, _season("The column of --book that names the varieties.")]
BlockColumn = Annotated[str | None, _season("The column of --book that names the blocks.")]
Traits = Annotated[
    list[str] | None, _season("A trait's heading in BreedBase, as plateau=NAME|ID. Repeatable.", "--trait")
]
