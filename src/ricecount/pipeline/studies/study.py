"""What all studies share: their settings, and their table, figure and MLflow runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mlflow
from matplotlib.figure import Figure
from pydantic import Field

from ricecount.evaluation.measures import Measures
from ricecount.pipeline.files import write_rows
from ricecount.settings import Settings
from ricecount.training.registry import Registry
from ricecount.workspace import Workspace

Row = dict[str, Any]  # its `variant` names it

ACCURACY = ("precision", "recall", "map50", "r2", "rmse", "mape")


class Study(Settings):
    charted: list[str] = Field(description="The measures in the figure")
    paper: dict[str, dict[str, float]] = Field({}, description="The paper's values, by variant and measure")

    def publish(self, workspace: Workspace, rows: Sequence[Row]) -> None:
        """Into the working directory, which also names the study."""
        name, table, figure = Path.cwd().name, Path("results.csv"), Path("results.png")
        rows = [{key: round(cell, 4) if isinstance(cell, float) else cell for key, cell in row.items()} for row in rows]
        rows = [
            row | {f"paper_{key}": cell for key, cell in self.paper.get(row["variant"], {}).items()} for row in rows
        ]
        columns = dict.fromkeys(key for row in rows for key in row)
        write_rows(table, [columns | row for row in rows])
        _chart(name, rows, self.charted).savefig(figure, dpi=100, metadata={"Software": None})
        with Registry(workspace).open_run(name):
            for path in (table, figure):
                mlflow.log_artifact(str(path))
            for row in rows:
                with mlflow.start_run(run_name=row["variant"], nested=True, tags={"study": name}):
                    mlflow.log_params({key: cell for key, cell in row.items() if isinstance(cell, str)})
                    mlflow.log_metrics({key: cell for key, cell in row.items() if isinstance(cell, int | float)})
        print(table.read_text(encoding="utf-8"))


def accuracy(measures: Measures) -> Row:
    return {name: measures[name] for name in ACCURACY}


def _chart(title: str, rows: Sequence[Row], measures: Sequence[str]) -> Figure:
    figure = Figure((3 + 2.6 * len(measures), 1.5 + 0.3 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for panel, measure in zip(panels, measures, strict=True):
        ours, spread, theirs = (
            [cell if isinstance(cell := row.get(key), int | float) else float("nan") for row in rows]
            for key in (measure, f"{measure}_spread", f"paper_{measure}")
        )
        panel.errorbar(ours, range(len(rows)), xerr=spread, fmt="o", capsize=3, label="here")
        if any(f"paper_{measure}" in row for row in rows):
            panel.plot(theirs, range(len(rows)), "x", color="tab:red", label="the paper, on its rice")
            figure.legend(*panel.get_legend_handles_labels(), loc="outside lower right", ncols=2)
        panel.set_xlabel(measure)
        panel.grid(color="#e4e4e4")
    panels[0].set_yticks(range(len(rows)), [row["variant"] for row in rows], parse_math=False)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    figure.suptitle(title)
    return figure
