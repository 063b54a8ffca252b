"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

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
    Literal["yolo", "voc", "coco", "labelme", "cvat", "label-studio"] | None,
    Option("--format", help="Which labels to read, where there are several formats."),
]
Column = Annotated[str | None, Option(help="The table's column to use, where it is not clear.")]
Port = Annotated[int, Option(min=1, max=65535)]
BaselineFile = Annotated[
    Path | None,
    Option("--baseline", help="From `ricecount baseline`, to watch for drift.", exists=True, dir_okay=False),
]
