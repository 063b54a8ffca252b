"""Which photos train, validate and test. Photos are split before they are cropped or augmented."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Literal

from pydantic import PositiveFloat

from ricecount.errors import LabelError
from ricecount.images.windows import Window
from ricecount.settings import Settings

Part = Literal["train", "val", "test"]
PARTS: tuple[Part, ...] = ("train", "val", "test")
REGIONS = "regions"  # in place of a part: the photo gives one region to each
UNUSED = "unused"  # the photo shares ground with two parts


class Shares(Settings):
    train: PositiveFloat = 8
    val: PositiveFloat = 1
    test: PositiveFloat = 1

    def of(self, part: Part) -> float:
        return float(getattr(self, part)) / (self.train + self.val + self.test)


class Member(Settings):
    """A sound photo of the data set. It is known by the digest of its file, so a new name moves nothing."""

    photo: str
    digest: str
    group: int  # of photos that certainly show the same ground
    likely_group: int  # of those that probably do
    published: str = ""  # the part that it was imported with
    prelabelled: bool = False


def assign_parts(members: Sequence[Member], earlier: Mapping[str, str], shares: Shares) -> dict[str, str]:
    """A part for each digest.

    Earlier photos keep their part, as the champion may have trained on them. A new photo joins its group, and a
    new group joins the part that is furthest below its share.
    """
    parts = {m.digest: earlier[m.digest] for m in members if earlier.get(m.digest, UNUSED) != UNUSED}
    parts |= {m.digest: m.published for m in members if m.published}
    _refuse_leaks(members, parts)

    groups = defaultdict(list)
    for member in members:
        groups[member.likely_group].append(member)
    fresh = []
    for group in groups.values():
        digests = {member.digest for member in group}
        if taken := {parts[digest] for digest in digests if digest in parts}:
            parts |= dict.fromkeys(digests - parts.keys(), taken.pop() if len(taken) == 1 else UNUSED)
        elif all(member.prelabelled for member in group):
            parts |= dict.fromkeys(digests, "train")
        else:
            fresh.append(digests)

    sizes = Counter(parts.values())
    if not sizes[REGIONS] and len(fresh) < sum(not sizes[part] for part in PARTS):
        if not fresh:
            lacking = next(part for part in PARTS if not sizes[part])
            raise LabelError(f"no photo is left for the {lacking} part: add photos whose labels a person has checked")
        return parts | dict.fromkeys(set().union(*fresh), REGIONS)
    for digests in sorted(fresh, key=lambda digests: (-len(digests), min(digests))):
        emptiest = min(PARTS, key=lambda part: sizes[part] / shares.of(part))
        parts |= dict.fromkeys(digests, emptiest)
        sizes[emptiest] += len(digests)
    return parts


def _refuse_leaks(members: Sequence[Member], parts: Mapping[str, str]) -> None:
    first: dict[int, Member] = {}
    for member in (member for member in members if member.digest in parts):
        other = first.setdefault(member.group, member)
        if parts[other.digest] != parts[member.digest]:
            raise LabelError(
                f"{other.photo} ({parts[other.digest]}) and {member.photo} ({parts[member.digest]}) now belong "
                "together. To split afresh, delete prepared/splits.csv, and models/champion, which knows the old split"
            )


def regions(width: int, height: int, shares: Shares) -> dict[Part, Window]:
    """Three strips across the longer side, which share no pixel."""
    length = max(width, height)
    edges = [round(length * share) for share in accumulate((shares.of(part) for part in PARTS), initial=0.0)]
    return {
        part: Window(start, 0, stop - start, height) if width >= height else Window(0, start, width, stop - start)
        for part, (start, stop) in zip(PARTS, pairwise(edges), strict=True)
    }
