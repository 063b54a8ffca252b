"""The folder that `evaluate --out` writes."""

from pathlib import Path

from ricecount.evaluation.compare import Comparison
from ricecount.images.find import RESULTS_MARK
from ricecount.results.charts import count_chart
from ricecount.results.table import spreadsheet


def write_comparison(folder: Path, comparison: Comparison, model: str) -> None:
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / RESULTS_MARK).touch()
    with spreadsheet(folder / "comparison.csv", ("file", "true", "counted", "model")) as add_row:
        for photo, true, counted in zip(comparison.photos, comparison.true, comparison.counted, strict=True):
            add_row((photo, f"{true:g}", counted, model))
    count_chart(comparison.true, comparison.counted, model).save(folder / "scatter.png")
