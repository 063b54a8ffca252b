"""The one owner of a results folder. The command and Python both count through it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from ricecount.cores import Spread, map_in_threads
from ricecount.counting.counter import Counter
from ricecount.counting.jobs import for_each
from ricecount.counting.options import Options
from ricecount.counting.result import Count, Failure, Tally
from ricecount.errors import SettingError
from ricecount.labels.prelabels import Format, write_prelabels
from ricecount.results.overlay import Style
from ricecount.trial.folder import MAPS, PLOTS, POINTS, REPORT, SUMMARY, Folder, stored_names
from ricecount.trial.inputs import Inputs, PlotFiles
from ricecount.trial.outputs import write_maps, write_tables
from ricecount.trial.records import StoredJob, count_and_store, settings_of
from ricecount.trial.summary import Summary

PRELABELS = "prelabels"

Progress = Callable[[Count | Failure, int], None]  # is given each result in order, and the number of pictures


class Trial:
    """Without a folder, it counts and stores nothing."""

    def __init__(self, folder: str | Path | None) -> None:
        self._folder = None if folder is None else Folder(Path(folder).absolute())

    def counts(self) -> Iterator[Count]:
        """Every stored count, in the order of the names. The pictures need not be there."""
        return self._folder.stored_counts() if self._folder else iter(())

    def count(
        self,
        paths: str | Path | Sequence[str | Path],
        counter: Counter,
        *,
        overlays: Style | None = "dots",
        labels: Format | None = None,
        spread: Spread = map_in_threads,
        progress: Progress = lambda result, total: None,
        **more: Any,
    ) -> Summary:
        """Counts what is not yet stored, and rewrites all that is derived. `more` are `Options` and `PlotFiles`."""
        files = PlotFiles.of(**{name: more.pop(name) for name in PlotFiles.model_fields if name in more})
        options = Options.of(**more)
        if labels:
            self._check_labels_can_be_written(bool(options.region or files.regions))
        inputs = Inputs([Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths)), options, files)
        names = stored_names(inputs.pictures)
        pictures, mosaics, found = list[Tally | Failure](), {}, {}
        with ExitStack() as stack:
            if folder := self._folder:
                sources = dict(zip(names, inputs.pictures, strict=True))
                claim = folder.claimed(settings_of(counter, options), sources, _outputs_for(inputs))
                derived = stack.enter_context(claim)
                jobs = (
                    StoredJob(
                        job.name, path.absolute(), job.options, folder.record(name), folder.overlay(name), overlays
                    )
                    for job, (name, path) in zip(inputs.jobs, sources.items(), strict=True)
                )
                results = for_each(partial(count_and_store, counter), jobs, spread)
            else:
                results = for_each(counter.attempt, inputs.jobs, spread)
            # Closed before the folder is let go, so that no thread writes into it afterwards.
            for result, job, name in zip(stack.enter_context(closing(results)), inputs.jobs, names, strict=True):
                pictures.append(Tally.of(result) if isinstance(result, Count) else result)
                if isinstance(result, Count) and job.is_mosaic:
                    mosaics[name] = inputs.open_mosaic(job), result
                if isinstance(result, Count) and labels:
                    found[Path(str(result.file))] = result.detections
                progress(result, len(names))

            counts = [picture for picture in pictures if isinstance(picture, Tally)]
            rows, shown = inputs.outlined.count(list(mosaics.values())) if inputs.outlined else ([], {})
            summary = Summary(
                counter.model,
                counts,
                [picture for picture in pictures if isinstance(picture, Failure)],
                inputs.photographed.rows(counts, counter.model) if inputs.photographed else rows,
                {file: plots.rows for file, plots in shown.items()},
                inputs.notes,
            )
            if folder:
                write_tables(derived, pictures, summary)
                if mosaics:
                    write_maps(derived, mosaics, shown, summary.notes)
                if labels and found:
                    write_prelabels(folder.root / PRELABELS, found, labels)
        return summary

    def _check_labels_can_be_written(self, has_region: bool) -> None:
        if not self._folder:
            raise SettingError("--labels needs --out, the folder to write them into")
        if has_region:
            raise SettingError("--labels cannot go with a region: the panicles outside it would be left unlabelled")
        if (target := self._folder.root / PRELABELS).exists():
            raise SettingError(f"{target} exists and may hold corrections: move it away, or choose another --out")


def _outputs_for(inputs: Inputs) -> list[str]:
    has_plots = inputs.outlined or inputs.photographed
    return [POINTS, SUMMARY, *([PLOTS] if has_plots else []), *([MAPS, REPORT] if inputs.has_mosaics else [])]
