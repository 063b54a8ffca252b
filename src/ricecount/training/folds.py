"""Cross-validation, for labels so few that the validation photos alone would leave the contest to luck."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ricecount.bundle import Card
from ricecount.counting.counter import Counter
from ricecount.evaluation.held_out import CrossValidation
from ricecount.evaluation.tune import Case, best_score
from ricecount.labels.folder import LabelledPhoto
from ricecount.training.fit import Job, fit
from ricecount.training.teaching import runtime_of


def cross_validate(job: Job, card: Card, folds: Sequence[Mapping[str, LabelledPhoto]]) -> CrossValidation:
    """Each fold is counted by a model that was trained without it. A photo's key begins the names of its tiles.

    These models share as many steps as the real one had. With fewer steps and labels, they do not flatter it.
    """
    minutes = job.recipe.minutes and job.recipe.minutes / len(folds)
    recipe, cases = job.recipe.model_copy(update={"minutes": minutes}), dict[LabelledPhoto, Case]()
    for number, fold in enumerate(filter(None, folds)):
        tiles = [tile for tile in job.tiles if not tile.image.name.startswith(tuple(fold))]
        checkpoint, steps = job.checkpoint.with_stem(f"fold-{number}"), max(job.steps // len(folds), 1)
        network = fit(replace(job, recipe=recipe, tiles=tiles, steps=steps, checkpoint=checkpoint), lambda *_: None)
        counter = Counter(runtime_of(network), card.geometry, card.thresholds, card.name)
        cases |= {photo: Case.of(counter, photo) for photo in fold.values()}
    thresholds = best_score(list(cases.values()), card.thresholds)[1]
    return CrossValidation.from_counts(
        (photo, case.found(thresholds).above(thresholds.score)) for photo, case in cases.items()
    )
