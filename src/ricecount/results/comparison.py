"""The folder that `evaluate --out` writes."""

from pathlib import Path

from ricecount.evaluation.compare import Comparison
from ricecount.images.find import RESULTS_MARK
from ricecount.results.charts import count_chart
from ricecount.results.table import write_spreadsheet


def write_comparison(folder: Path, comparison: Comparison, model: str) -> None:
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / RESULTS_MARK).touch()
    rows = comparison.rows
    write_spreadsheet(folder / "comparison.csv", [row | {"model": model} for row in rows])
    count_chart([row["true"] for row in rows], [row["counted"] for row in rows], model).save(folder / "scatter.png")
