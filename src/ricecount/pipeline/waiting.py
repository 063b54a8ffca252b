"""A model that waits for more labels. Its stages do no work, but DVC expects their outputs."""

from ricecount.pipeline.files import write_json, write_rows
from ricecount.pipeline.params import Params
from ricecount.pipeline.prepared import Summary
from ricecount.workspace import Workspace


def waits(workspace: Workspace, params: Params, name: str) -> bool:
    return Summary.read(workspace).panicles < params.models[name].fewest_panicles


def pass_over(workspace: Workspace, params: Params, stage: str, name: str) -> None:
    reports = workspace.reports / name
    folders = {"train": workspace.trained, "export": workspace.exported, "evaluate": workspace.candidate}
    note = (
        f"{name} is not trained: the training photos hold {Summary.read(workspace).panicles} panicles, "
        f"and its fewest_panicles in params.yaml is {params.models[name].fewest_panicles}."
    )
    folders[stage](name).mkdir(parents=True, exist_ok=True)
    (folders[stage](name) / "WAITING.txt").write_text(f"{note}\n", encoding="utf-8")
    if stage == "train":
        write_rows(reports / "training.csv", [dict.fromkeys(["step", "score_loss"])])
        print(note)
    elif stage == "evaluate":
        write_json(reports / "metrics.json", {})
        write_rows(reports / "precision_recall.csv", [dict.fromkeys(["recall", "precision"])])
        write_rows(reports / "counts.csv", [dict.fromkeys(["labelled", "counted"])])
