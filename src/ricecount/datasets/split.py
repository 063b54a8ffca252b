"""Which photos train, validate and test. Photos are split before they are cropped or augmented."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain, pairwise, repeat
from typing import Literal

from pydantic import PositiveFloat

from ricecount.errors import LabelError
from ricecount.images.windows import Window
from ricecount.settings import Settings

Part = Literal["train", "val", "test"]
PARTS: tuple[Part, ...] = ("train", "val", "test")
DIVIDED = "regions"  # in place of a part: the photo gives one piece to each
UNUSED = "unused"  # the photo shares ground with several parts
AFRESH = "To split afresh, delete prepared/splits.csv, and models/champion, which knows the old split"


class Shares(Settings):
    train: PositiveFloat = 8
    val: PositiveFloat = 1
    test: PositiveFloat = 1

    def share_of(self, part: Part) -> float:
        return float(getattr(self, part)) / (self.train + self.val + self.test)


class Member(Settings):
    """A sound photo of the data set. It is known by the digest of its file, so a new name moves nothing."""

    photo: str
    digest: str
    group: int  # of copies, and of photos that the user put together
    ground: int  # of those, and of tiles that overlap
    likely_group: int  # of those that probably show the same ground
    published: str = ""  # the part that it was imported with
    prelabelled: bool = False


def assign_parts(members: Sequence[Member], earlier: Mapping[str, str], shares: Shares) -> dict[str, str]:
    """A part for each digest.

    Earlier photos keep their part, as the champion may have trained on them. A new photo joins its group, and a
    new group joins the part that is furthest below its share.
    """
    parts = {m.digest: earlier[m.digest] for m in members if earlier.get(m.digest, UNUSED) != UNUSED}
    for member in (member for member in members if member.published):
        if parts.setdefault(member.digest, member.published) != member.published:
            raise LabelError(
                f"{member.photo} was in {parts[member.digest]}, and cannot move to {member.published}. {AFRESH}"
            )
    for group in _grouped(members, "group"):
        placed = {parts[member.digest]: member.photo for member in group if member.digest in parts}
        if len(placed) > 1:
            raise LabelError(
                f"{' and '.join(f'{p} ({part})' for part, p in placed.items())} now belong together. {AFRESH}"
            )

    fresh, later = [], []
    for likely in _grouped(members, "likely_group"):
        # A guessed group that is in all three parts already was too coarse to go by.
        is_everywhere = {parts.get(member.digest) for member in likely} >= set(PARTS)
        for group in _grouped(likely, "ground") if is_everywhere else [likely]:
            if taken := {parts[member.digest] for member in group if member.digest in parts}:
                part = taken.pop() if len(taken) == 1 and DIVIDED not in taken else UNUSED
                parts |= {member.digest: part for member in group if member.digest not in parts}
            elif all(member.prelabelled for member in group):
                parts.update((member.digest, "train") for member in group)
            elif not is_everywhere:
                fresh.append(group)
            else:
                later.append(group)

    sizes = Counter(parts.values())
    # The later photos of a flight get their shares in runs, like its first.
    dealt = []
    for group in later:
        dealt.append(_emptiest(sizes, shares))
        sizes[dealt[-1]] += len(group)
    for group, part in zip(sorted(later, key=_place), sorted(dealt, key=PARTS.index), strict=True):
        parts |= {member.digest: part for member in group}
    sizes = Counter(parts.values())
    lacking = [] if sizes[DIVIDED] else [part for part in PARTS if not sizes[part]]
    if len(fresh) < len(lacking):
        return parts | _split_few([member for group in fresh for member in group], shares)
    for digests in sorted(({m.digest for m in group} for group in fresh), key=lambda d: (-len(d), min(d))):
        emptiest = _emptiest(sizes, shares)
        parts |= dict.fromkeys(digests, emptiest)
        sizes[emptiest] += len(digests)
    return parts


def _emptiest(sizes: Counter[str], shares: Shares) -> Part:
    return min(PARTS, key=lambda part: sizes[part] / shares.share_of(part))


def _place(group: Iterable[Member]) -> str:
    """In the order of the names, where 9 comes before 10."""
    return min(re.sub(r"\d+", lambda number: number[0].zfill(12), member.photo) for member in group)


def _split_few(members: Sequence[Member], shares: Shares) -> dict[str, str]:
    """With too few groups for three parts, the ground itself is divided."""
    if not members:
        raise LabelError("no photo is left for the val or test part: add photos whose labels a person has checked")
    groups = sorted(_grouped(members, "ground"), key=_place)
    if len(groups) >= len(PARTS):
        # One flight, or one photo's tiles. Runs of neighbours share far less ground than a shuffle would.
        val, test = (max(round(len(groups) * shares.share_of(part)), 1) for part in PARTS[1:])
        run = (["train"] * max(len(groups) - val - test, 1) + ["val"] * val)[: len(groups) - 1]
        return {m.digest: part for group, part in zip(groups, chain(run, repeat("test")), strict=False) for m in group}
    if len({member.digest for member in members}) > len(groups):
        raise LabelError(
            f"as copies, overlapping tiles or your groups, the {len(members)} photos form only {len(groups)} groups, "
            "and three parts need three: add other photos, or import with finer --groups"
        )
    return {member.digest: DIVIDED for member in members}


def deal_folds(members: Sequence[Member]) -> list[list[Member]]:
    """For cross-validation: two halves that share no ground, or nothing if there are no such."""
    for by in ("likely_group", "ground"):
        groups = sorted(_grouped(members, by), key=_place)
        if len(groups) > 1:
            sizes = list(accumulate(map(len, groups[:-1])))
            cut = 1 + sizes.index(min(sizes, key=lambda size: abs(2 * size - len(members))))
            return [list(chain(*groups[:cut])), list(chain(*groups[cut:]))]
    return []


def _grouped(members: Iterable[Member], by: str) -> list[list[Member]]:
    groups = defaultdict(list)
    for member in members:
        groups[getattr(member, by)].append(member)
    return list(groups.values())


def divide(width: int, height: int, shares: Shares) -> dict[Part, Window]:
    """Three strips across the longer side, which share no pixel."""
    length = max(width, height)
    edges = [round(length * share) for share in accumulate((shares.share_of(part) for part in PARTS), initial=0.0)]
    return {
        part: Window(start, 0, stop - start, height) if width >= height else Window(0, start, width, stop - start)
        for part, (start, stop) in zip(PARTS, pairwise(edges), strict=True)
    }
