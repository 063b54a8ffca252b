"""Scales and tiles the training photos. The others stay whole, to be counted as a user's would be."""

from dataclasses import dataclass
from pathlib import Path

from ricecount.cores import map_in_threads
from ricecount.datasets.crop import choose_geometry, tiles
from ricecount.datasets.notes import CREDIT_FILE
from ricecount.datasets.simulate import outgrown_sample
from ricecount.datasets.split import DIVIDED, UNUSED, Member, deal_folds, divide
from ricecount.detections import Detections
from ricecount.digest import digest_of
from ricecount.evaluation.measures import BLOCK, block_for
from ricecount.images.origin import Origin, origin_of
from ricecount.images.photo import Photo
from ricecount.labels.folder import LabelledPhoto, copy_labelled, find_labelled, write_labelled
from ricecount.pipeline.files import read_rows, write_json
from ricecount.pipeline.params import Params
from ricecount.pipeline.prepared import Summary
from ricecount.workspace import Workspace


@dataclass(frozen=True)
class _Entry:
    source: LabelledPhoto
    member: Member
    part: str
    digest: str  # of the photo and its labels

    @property
    def stem(self) -> str:
        """Photos in different folders may share a name."""
        return f"{self.source.image.stem}-{self.digest[:8]}"


def _entries(workspace: Workspace) -> list[_Entry]:
    sources = {photo.name: photo for photo in find_labelled(workspace.data)}
    parts = {row["digest"]: row["part"] for row in read_rows(workspace.splits)}
    entries = {}  # by digest, so that an exact copy is used once
    members = [Member.model_validate(row) for row in read_rows(workspace.members)]
    checked = {member.digest for member in members if not member.prelabelled}
    for member in members:
        source, part = sources[member.photo], parts[member.digest]
        # A model's own labels may train, unless a person has labelled that photo. They never judge.
        if part != UNUSED and (not member.prelabelled or (part == "train" and member.digest not in checked)):
            digest = digest_of(member.digest.encode() + source.labels.read_bytes())
            entries[digest] = _Entry(source, member, part, digest)
    return [entries[digest] for digest in sorted(entries)]


def _folds(workspace: Workspace, entries: list[_Entry]) -> list[dict[str, str]]:
    """Only where the validation photos are too few to judge a model by themselves."""
    validation = (labelled.open()[0] for labelled in find_labelled(workspace.prepared / "val"))
    if block_for([(photo.width, photo.height) for photo in validation]) == BLOCK:
        return []
    stems = {entry.member: entry.stem for entry in entries if entry.part == "train" and not entry.member.prelabelled}
    return [{stems[member]: member.photo for member in fold} for fold in deal_folds(list(stems))]


def run(workspace: Workspace, params: Params) -> None:
    entries = _entries(workspace)
    training = [entry.source.open()[1] for entry in entries if entry.part in ("train", DIVIDED)]
    geometry = choose_geometry(training, params.crop.working_length)

    def write_tiles(folder: Path, stem: str, photo: Photo, labels: Detections) -> None:
        width, height = photo.size_at(geometry.scale)
        scaled = labels.scaled(width / photo.width, height / photo.height)
        for window, pixels, boxes in tiles(photo.pixels(geometry.scale), scaled, params.crop):
            write_labelled(folder, f"{stem}-{window.x}-{window.y}", pixels, boxes)

    def prepare(entry: _Entry) -> Origin:
        photo, labels = entry.source.open()
        is_a_tile = geometry.scale == 1 and max(photo.width, photo.height) <= params.crop.longest_whole
        if entry.part == DIVIDED:
            pixels = photo.pixels()
            for part, piece in divide(photo.width, photo.height, params.split).items():
                folder, strip, boxes = workspace.prepared / part, pixels[piece.slices], piece.labels_of(labels)
                if part == "train":
                    write_tiles(folder, entry.stem, Photo.open(strip), boxes)
                else:
                    write_labelled(folder, entry.stem, strip, boxes)
        elif entry.part == "train" and not is_a_tile:
            write_tiles(workspace.prepared / "train", entry.stem, photo, labels)
        else:
            copy_labelled(workspace.prepared / entry.part, entry.stem, entry.source)
        return origin_of(photo)

    origins = zip(entries, map_in_threads(prepare, entries), strict=True)
    ground = [(origin.picture, origin.box) for entry, origin in origins if entry.part != "test"]

    credits = sorted(set(workspace.data.rglob(CREDIT_FILE)) - outgrown_sample(workspace.data))
    summary = Summary(
        geometry=geometry,
        panicles=sum(map(len, training)),
        data_hash=digest_of("".join(entry.digest + entry.part for entry in entries).encode()),
        credit="\n".join(path.read_text(encoding="utf-8-sig", errors="replace").strip() for path in credits),
        ground=ground,
        folds=_folds(workspace, entries),
    )
    write_json(workspace.summary, summary.model_dump())
    print(f"Scaled by {geometry.scale:g}, which makes a typical panicle {geometry.typical_length:.0f} px long.")
