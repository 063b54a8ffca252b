"""Where the report's pictures of a run's plots come from. Each is made only if it is asked for."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ricecount.counting.result import Count
from ricecount.errors import ImageError
from ricecount.fields.rows import Row
from ricecount.results.figures import PlotView
from ricecount.results.plot_views import view_in_mosaic, view_in_photo
from ricecount.trial.folder import Folder
from ricecount.trial.inputs import Inputs
from ricecount.trial.records import Record
from ricecount.trial.summary import Summary

if TYPE_CHECKING:
    from ricecount.fields.mosaic_plots import PlotCounts
    from ricecount.images.mosaic import Mosaic


def photo_views(folder: Folder, summary: Summary) -> dict[int, PlotView]:
    """By the number of each row that has photos of its own: the first of them that is unflagged, if any is."""

    def view(name: str, longest: int) -> bytes:
        if not (record := Record.read(folder.record(name))):
            raise ImageError(f"{name} has no stored count")
        return view_in_photo(Path(str(summary.tallies[name].file)), record.result, longest)

    best_last = sorted(summary.tallies, key=lambda name: bool(summary.tallies[name].flags))[::-1]
    return {
        number: partial(view, name)
        for name in best_last
        for number, outline in summary.outlines.get(name, ())
        if outline is None
    }


def mosaic_views(
    rows: Sequence[Row], mosaics: Iterable[tuple[Mosaic, Count]], shown: Mapping[str | None, PlotCounts]
) -> dict[int, PlotView]:
    """By the number of each row: the plot in the tile that holds most of its panicles."""
    numbers, views, most = {id(row): number for number, row in enumerate(rows)}, dict[int, PlotView](), dict[int, int]()
    for mosaic, result in mosaics:
        if plots := shown.get(result.file):
            for row, shape, panicles in zip(plots.rows, plots.shapes, plots.panicles, strict=True):
                if row["count"] is not None and len(panicles) > most.get(number := numbers[id(row)], -1):
                    views[number] = partial(view_in_mosaic, mosaic, shape, result.detections, panicles)
                    most[number] = len(panicles)
    return views


def field_map(inputs: Inputs) -> dict[str, Any]:
    """Each plot's outline, by its id."""
    return dict(zip(plots.ids, plots.outlines.on_paper(), strict=True)) if (plots := inputs.outlined) else {}
