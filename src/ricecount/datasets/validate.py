"""Checks labelled photos with Great Expectations, and lists every fault."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations import expectations
from great_expectations.data_context.types.base import ProgressBarsConfig

from ricecount.cores import map_in_threads
from ricecount.datasets.groups import Traits, certain_links, ground_links, groups_from, likely_links, pattern_of
from ricecount.datasets.notes import Note
from ricecount.datasets.split import Member
from ricecount.digest import digest_of
from ricecount.errors import ImageError
from ricecount.images.camera import read_camera
from ricecount.images.origin import origin_of
from ricecount.images.photo import Photo
from ricecount.labels.folder import LabelledPhoto
from ricecount.labels.rows import RULES, Row, count_repeats, describe_fault, measure
from ricecount.labels.yolo import read_rows


@dataclass(frozen=True)
class Fault:
    photo: LabelledPhoto
    message: str
    row: Row | None = None


@dataclass(frozen=True)
class Validation:
    members: list[Member]
    boxes: int
    faults: list[Fault]
    repeats: dict[str, int]  # for each label file with rows that repeat a box


class _Checker:
    def __init__(self) -> None:
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("data").add_dataframe_asset("table")
        self.tables = asset.add_batch_definition_whole_dataframe("whole")

    def failing(self, table: pd.DataFrame, expectation: Any) -> list[int]:
        result = self.tables.get_batch({"dataframe": table}).validate(expectation, result_format="COMPLETE")
        return [] if result.success else list(result.result["unexpected_index_list"])


def validate(photos: Sequence[LabelledPhoto], notes: Mapping[str, Note]) -> Validation:
    checker, note_of = _Checker(), {photo.name: notes.get(photo.name, Note()) for photo in photos}
    inspected = list(map_in_threads(lambda photo: _inspect(photo, note_of[photo.name]), photos))
    damage = pd.DataFrame({"damage": [traits if isinstance(traits, str) else None for traits in inspected]})
    unreadable = checker.failing(damage, expectations.ExpectColumnValuesToBeNull(column="damage"))
    faults = [Fault(photos[index], f"{photos[index].image}: {inspected[index]}") for index in unreadable]

    by_photo = {photo: read_rows(photo.labels) for photo in photos}
    rows = [(photo, row) for photo, own in by_photo.items() for row in own]
    shapes = ((photo, [row for row in own if row.is_shape]) for photo, own in by_photo.items())
    repeats = {str(photo.labels): number for photo, own in shapes if (number := count_repeats(own))}
    faults += _box_faults(checker, rows)
    members = _members([traits for traits in inspected if isinstance(traits, Traits)], note_of)
    faults += _leaks(checker, members, {photo.name: photo for photo in photos})
    return Validation(members, len(rows) - sum(repeats.values()), faults, repeats)


def _inspect(labelled: LabelledPhoto, note: Note) -> Traits | str:
    """A photo's traits, or why it cannot be read."""
    try:
        photo = Photo.open(labelled.image)
        preview = photo.verify()
    except ImageError as error:
        return str(error)
    assert isinstance(photo.source, bytes)
    origin = origin_of(photo)
    position = origin.position or read_camera(photo.source).position
    return Traits(labelled.name, digest_of(photo.source), pattern_of(preview), position, note.group, origin)


def _box_faults(checker: _Checker, rows: Sequence[tuple[LabelledPhoto, Row]]) -> list[Fault]:
    table = pd.DataFrame([measure(row) for _, row in rows], columns=[rule.field for rule in RULES], dtype=float)
    first_broken = {}
    for rule in reversed(RULES):
        high = rule.high if math.isfinite(rule.high) else None
        bounds = expectations.ExpectColumnValuesToBeBetween(column=rule.field, min_value=rule.low, max_value=high)
        first_broken.update(dict.fromkeys(checker.failing(table, bounds), rule))
    broken = [(*rows[index], rule) for index, rule in sorted(first_broken.items())]
    return [Fault(photo, describe_fault(photo.labels, row, rule), row) for photo, row, rule in broken]


def _members(photos: Sequence[Traits], notes: Mapping[str, Note]) -> list[Member]:
    if not photos:
        return []
    certain = certain_links(photos)
    ground = certain + ground_links(photos)
    groups, grounds, likely = (
        groups_from(links, len(photos)) for links in (certain, ground, ground + likely_links(photos))
    )
    return [
        Member(
            photo=photo.name,
            digest=photo.digest,
            group=groups[index],
            ground=grounds[index],
            likely_group=likely[index],
            published=notes[photo.name].part,
            prelabelled=notes[photo.name].prelabelled,
        )
        for index, photo in enumerate(photos)
    ]


def _leaks(checker: _Checker, members: Sequence[Member], photos: Mapping[str, LabelledPhoto]) -> list[Fault]:
    """In a published split. The split stage makes none of its own."""
    published, first = [member for member in members if member.published], dict[int, Member]()
    leaders = [first.setdefault(member.group, member) for member in published]
    table = pd.DataFrame({"part": [m.published for m in published], "group_part": [m.published for m in leaders]})
    same_part = expectations.ExpectColumnPairValuesToBeEqual(column_A="part", column_B="group_part")
    return [
        Fault(
            photos[published[index].photo],
            f"{published[index].photo} ({published[index].published}) leaks: it is a copy of, or grouped with, "
            f"{leaders[index].photo} ({leaders[index].published}); import without --keep-split",
        )
        for index in (checker.failing(table, same_part) if published else [])
    ]
