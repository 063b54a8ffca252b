"""Gives every new photo a part. The file of parts persists between runs, so old photos never move."""

from collections import Counter

from ricecount.datasets.split import DIVIDED, PARTS, UNUSED, Member, assign_parts
from ricecount.errors import SettingError
from ricecount.pipeline.files import read_rows, write_rows
from ricecount.pipeline.params import Params
from ricecount.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    members = [Member.model_validate(row) for row in read_rows(workspace.members)]
    rows = read_rows(workspace.splits) if workspace.splits.exists() else []
    if any(not row.get("digest") or row.get("part") not in (*PARTS, DIVIDED, UNUSED) for row in rows):
        raise SettingError(f"{workspace.splits} is damaged: restore it with `dvc checkout`")
    earlier = {row["digest"]: row["part"] for row in rows}
    by_name = {row.get("photo"): row["part"] for row in rows}  # a photo that was saved again has a new digest
    parts = assign_parts(
        members, {m.digest: by_name[m.photo] for m in members if m.photo in by_name} | earlier, params.split
    )

    present = [{"photo": member.photo, "digest": member.digest, "part": parts[member.digest]} for member in members]
    # A photo that is away for now comes back to the same part.
    absent = [{"photo": "", "digest": digest, "part": part} for digest, part in earlier.items() if digest not in parts]
    write_rows(workspace.splits, present + absent)

    sizes, groups = Counter(row["part"] for row in present), {member.likely_group for member in members}
    print(f"{len(members)} photos in {len(groups)} groups: " + ", ".join(f"{sizes[part]} {part}" for part in PARTS))
    if sizes[DIVIDED]:
        print(
            f"Too few separate photos for three parts: {sizes[DIVIDED]} are split into non-overlapping pieces. "
            "Figures from pieces of one photo flatter a model."
        )
    if sizes[UNUSED]:
        print(f"{sizes[UNUSED]} photos share ground with several parts, and are left out.")
    if len({(m.likely_group, parts[m.digest]) for m in members if parts[m.digest] != UNUSED}) > len(groups):
        print(
            "By their names or GPS, some photos in different parts show the same ground, so figures may be too good. "
            "`ricecount import --groups` tells which belong together."
        )
