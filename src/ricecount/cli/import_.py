from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ricecount
from ricecount.cli.options import Classes, Column, LabelFormat


def import_(
    source: Annotated[Path, Argument(help="A folder or zip of photos with labels.", exists=True)],
    classes: Classes = None,
    label_format: LabelFormat = None,
    groups: Annotated[
        Path | None, Option(help="A CSV or xlsx of each photo's plot, site or date.", exists=True, dir_okay=False)
    ] = None,
    column: Column = None,
    keep_split: Annotated[bool, Option("--keep-split", help="Keep the source's train, val and test parts.")] = False,
    confirmed: Annotated[
        bool, Option("--confirmed", help="A person has checked the unchanged pre-labels too.")
    ] = False,
    skip_faulty: Annotated[bool, Option("--skip-faulty", help="Leave out photos with faults, and go on.")] = False,
    name: Annotated[str | None, Option(help="The new folder in data/; by default the source's name.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace an earlier import of that name.")] = False,
    credit: Annotated[str, Option(help="What the photos show, who made them and their terms, for model cards.")] = "",
    model: Annotated[
        str | None, Option(help="The model that gives points their sizes.", show_default="the champion, or else rice")
    ] = None,
) -> None:
    """Copy labelled photos into this workspace's data/."""
    from ricecount.bundle import CARD
    from ricecount.datasets.importing import Choices, import_source
    from ricecount.workspace import Workspace

    workspace = Workspace.find()
    sizer = model or ("champion" if (workspace.champion / CARD).exists() else ricecount.DEFAULT_MODEL)
    choices = Choices(
        name=name,
        classes=classes or [],
        format=label_format,
        groups=groups,
        column=column,
        credit=credit,
        keep_split=keep_split,
        confirmed=confirmed,
        skip_faulty=skip_faulty,
        replace=replace,
        sizer=lambda: ricecount.load(sizer),
    )
    done = import_source(source, workspace.data, choices)
    for fault in done.skipped:
        print(f"Skipped: {fault}")
    print(f"Imported {done.photos} photos with {done.boxes} boxes from {done.format} labels into {done.folder}.")
    for number, remark in (
        (done.empty, "are labelled as having no panicles"),
        (done.prelabelled, "have unchanged pre-labels, and will not validate or test; see --confirmed"),
    ):
        if number:
            print(f"{number} photos {remark}.")
    for note in done.notes:
        print(f"Note: {note}")
