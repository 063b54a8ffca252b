"""Lets new models challenge the champion, which at first is the model that training started from.

Each model challenges once. Otherwise the `dvc repro` after a rollback would promote the same model again.
"""

from ricecount.bundle import CARD, Bundle
from ricecount.errors import SettingError
from ricecount.labels.folder import find_labelled
from ricecount.locate import find_bundle
from ricecount.pipeline.files import read_rows, write_rows
from ricecount.pipeline.params import Params
from ricecount.pipeline.prepared import Summary
from ricecount.pipeline.waiting import waits
from ricecount.training.champion import make_champion
from ricecount.training.contest import Contest, hold_contest
from ricecount.training.registry import Registry
from ricecount.workspace import Workspace


def challenge(workspace: Workspace, champion: Bundle | None, challengers: list[Bundle]) -> Contest:
    """On today's photos."""
    validation, training = find_labelled(workspace.prepared / "val"), Summary.read(workspace).photos_in_folds(workspace)
    contest = hold_contest(champion, challengers, validation, training)
    print(contest.describe())
    return contest


def run(workspace: Workspace, params: Params) -> None:
    record, data_hash = workspace.reports / "contests.csv", Summary.read(workspace).data_hash
    trained = [name for name in params.models if not waits(workspace, params, name)]
    if not trained:
        raise SettingError("params.yaml: no model was trained; label more photos, or lower a model's fewest_panicles")
    history, registry = read_rows(record) if record.exists() else [], Registry(workspace)
    judged = {(row["model"], row["data_hash"]) for row in history}
    if not (workspace.champion / CARD).exists():
        judged.clear()
        if start := next((model.start for model in params.models.values() if model.start), None):
            make_champion(find_bundle(start), registry)
    champion = Bundle.open(workspace.champion) if (workspace.champion / CARD).exists() else None
    candidates = [Bundle.open(workspace.candidate(name)) for name in trained]
    challengers = [bundle for bundle in candidates if (bundle.label, data_hash) not in judged]

    if challengers:
        contest = challenge(workspace, champion, challengers)
        champion = (best := contest.winner).bundle
        for entry in contest.holders + contest.challengers:
            scores = {"rmse": f"{entry.rmse:.3f}", "seconds": f"{entry.seconds:.4f}", "won": str(entry is best)}
            history.append({"model": entry.bundle.label, "data_hash": data_hash, **scores})
    assert champion
    print(f"The champion is {champion.label}, version {make_champion(champion, registry)}.")
    write_rows(record, history)
