"""Has a run's jobs counted, into its folder if it has one, and keeps what its outputs need of each picture."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ricecount.cores import Spread
from ricecount.counting.counter import Counter
from ricecount.counting.jobs import Job, for_each
from ricecount.counting.result import Count, Failure
from ricecount.fields.dating import DatedTally
from ricecount.results.overlay import Style
from ricecount.trial.folder import Folder
from ricecount.trial.inputs import Inputs
from ricecount.trial.records import StoredJob, count_and_store

# Is given each result in order, and the number that are due so far. A flight's photo comes again if more plots need it.
Progress = Callable[[Count | Failure, int], None]


@dataclass
class Counted:
    counter: Counter
    spread: Spread
    progress: Progress
    inputs: Inputs
    names: Mapping[Path, str]  # in the folder
    folder: Folder | None
    style: Style | None
    stack: ExitStack  # which holds the folder
    pictures: dict[Path, DatedTally | Failure] = field(default_factory=dict)
    _due: int = 0

    def results(self, jobs: Sequence[Job], is_exact: bool = True) -> Iterator[Count | Failure]:
        """Unless it `is_exact`, a stored result may have more parts than its job."""
        self._due += len(jobs)
        if folder := self.folder:
            stored = (self._stored(folder, job, is_exact) for job in jobs)
            results = for_each(partial(count_and_store, self.counter), stored, self.spread)
        else:
            results = for_each(self.counter.attempt, jobs, self.spread)
        # Closed before the folder is let go, so that no thread writes into it afterwards.
        for result in self.stack.enter_context(closing(results)):
            self._keep(result)
            yield result

    def refuse(self, failure: Failure) -> None:
        """For a picture that fails before it has a job."""
        self._due += 1
        self._keep(failure)

    def _keep(self, result: Count | Failure) -> None:
        path = Path(str(result.file))
        if isinstance(result, Failure):
            self.pictures[path] = result
        else:
            tally = DatedTally.on(self.inputs.dates[path], result)
            # The area is only that of its parts, so it does not tell a pixel's size. The plots have the lengths.
            self.pictures[path] = replace(tally, panicle_mm=None) if result.parts else tally
        self.progress(result, self._due)

    def _stored(self, folder: Folder, job: Job, is_exact: bool) -> StoredJob:
        path = Path(str(job.name))
        return StoredJob(
            *(job.name, path.absolute(), job.options),
            *(folder.record(self.names[path]), folder.overlay(self.names[path]), self.style),
            *(job.is_mosaic, path in self.inputs.kept),
            parts=job.parts,
            may_have_more=not is_exact,
        )
