"""The folder that `evaluate --out` writes."""

from collections.abc import Sequence
from pathlib import Path

from ricecount.evaluation.compare import Comparison
from ricecount.fields.rows import flag_cell
from ricecount.images.find import RESULTS_MARK
from ricecount.results.charts import count_chart
from ricecount.results.table import spreadsheet


def write_comparison(folder: Path, comparison: Comparison, model: str) -> None:
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / RESULTS_MARK).touch()
    counted = [tally.count for tally in comparison.counted]
    columns: dict[str, Sequence[object]] = {
        "file": comparison.photos,
        "true": [f"{true:g}" for true in comparison.true],
        "counted": counted,
        "model": [model] * len(comparison.photos),
        **{name: [getattr(tally, name) for tally in comparison.counted] for name in ("area_m2", "per_m2", "at_edge")},
        "flags": [flag_cell(tally.flags) for tally in comparison.counted],
    }
    with spreadsheet(folder / "comparison.csv", list(columns)) as add_row:
        for row in zip(*columns.values(), strict=True):
            add_row(row)
    count_chart(comparison.true, counted, model).save(folder / "scatter.png")
