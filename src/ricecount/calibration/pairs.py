"""Each count made by hand, beside the model's for the same ground."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ricecount.calibration.hand_counts import HandCount
from ricecount.counting.density import frame_of, in_region
from ricecount.counting.ground import region_in
from ricecount.counting.options import Options
from ricecount.counting.result import Count
from ricecount.errors import LabelError, RicecountError, listing, some
from ricecount.fields.dating import DatedTally
from ricecount.fields.rows import Row

SAME_AREA = 0.02


@dataclass(frozen=True)
class Pair:
    """For one picture or one plot, over all its quadrats."""

    picture: str | None
    plot: int | None  # the number of its row
    true: float
    counted: float
    share: float = 1  # of its ground
    area_m2: float | None = None  # where the model's count is from its density


@dataclass(frozen=True)
class ModelCounts:
    pictures: Mapping[str, DatedTally]
    plots: Sequence[Row]
    load: Callable[[str], Count]  # a picture's boxes


def pair_counts(hand: Sequence[HandCount], model: ModelCounts, in_field: bool, notes: list[str]) -> list[Pair]:
    rows_of, pairs, faults = defaultdict(list), dict[tuple[str | None, int | None], Pair](), []
    for number, row in enumerate(model.plots):
        if row["count"] is not None:
            rows_of[row["plot"]].append(number)
    uncounted = list[str]()
    for count in hand:
        if not (rows_of[count.plot] if count.plot else count.file in model.pictures):
            uncounted.append(str(count.plot or count.file))
            continue
        try:
            pair = (
                _of_plot(count, model, rows_of[count.plot], in_field) if count.plot else _of_photo(count, model, notes)
            )
        except RicecountError as error:
            faults.append(f"{count.place}: {error}")
        else:
            key = pair.picture, pair.plot
            pairs[key] = _summed(pairs[key], pair) if key in pairs else pair
    if faults or not pairs:
        raise LabelError(listing(faults or [f"the model has no count for {some(uncounted)}"]))
    notes += [f"counts that the model has none for are left out: {some(uncounted)}"] if uncounted else []
    return list(pairs.values())


def _summed(a: Pair, b: Pair) -> Pair:
    area = a.area_m2 + b.area_m2 if a.area_m2 and b.area_m2 else None
    return Pair(a.picture, a.plot, a.true + b.true, a.counted + b.counted, a.share + b.share, area)


def _of_plot(count: HandCount, model: ModelCounts, numbers: list[int], in_field: bool) -> Pair:
    day = count.date
    if len(numbers) > 1 and (picture := model.pictures.get(count.file or "")):
        numbers = [n for n in numbers if picture.file in str(model.plots[n].get("file", picture.file)).split(" + ")]
        day = picture.date
    numbers = [n for n in numbers if day in (None, model.plots[n].get("date"))]
    if not numbers:
        raise LabelError(f"plot {count.plot} has no count in {count.file or f'the flight of {day}'}")
    if len(numbers) > 1:
        raise LabelError(f"plot {count.plot} is in several flights: add a column `date`, or name its mosaic in `file`")
    row = model.plots[numbers[0]]
    if area := count.area_m2:
        if row["per_m2"] is None:
            raise LabelError(f"plot {count.plot} has no density to compare with: count with --gsd-mm or --height-m")
        return Pair(None, numbers[0], count.count, row["per_m2"] * area, area / row["area_m2"], area)
    if in_field and "photos" in row:
        raise LabelError("a photo is not the whole plot: give the ground that was counted in a column area_m2")
    covered = row.get("covered", 1)
    return Pair(None, numbers[0], count.count, row["count"] / covered, 1 / covered)


def _of_photo(count: HandCount, model: ModelCounts, notes: list[str]) -> Pair:
    tally = model.pictures[str(count.file)]
    if count.region:
        result = model.load(str(count.file))
        region = region_in(result.width, result.height, Options.of(region=count.region))
        whole, quadrat = frame_of(result), frame_of(replace(result, region=region))
        if not whole.buffer(1).covers(quadrat):
            raise LabelError("its region reaches outside the one that was counted")
        return Pair(count.file, None, count.count, len(in_region(result.detections, region)), quadrat.area / whole.area)
    if (area := count.area_m2) and tally.area_m2 and tally.per_m2 is not None:
        if abs(area / tally.area_m2 - 1) > SAME_AREA:
            return Pair(count.file, None, count.count, tally.per_m2 * area, area / tally.area_m2, area)
    elif area and (note := "photos without an area are taken to show just the ground that was counted") not in notes:
        notes.append(note)
    return Pair(count.file, None, count.count, tally.count)
