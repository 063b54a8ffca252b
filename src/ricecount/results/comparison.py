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
    columns = ("file", "true", "counted", "model")
    rows = zip(comparison.photos, (f"{true:g}" for true in comparison.true), comparison.counted, strict=True)
    write_spreadsheet(
        folder / "comparison.csv", columns, (dict(zip(columns, (*row, model), strict=True)) for row in rows)
    )
    count_chart(comparison.true, comparison.counted, model).save(folder / "scatter.png")
