"""Which views are counted: the best first, and then others in place of those that failed or were flagged."""

from collections.abc import Collection
from dataclasses import dataclass

from ricecount.counting.flags import Flag
from ricecount.counting.result import Count, Failure, Part
from ricecount.flights.views import FROM_ABOVE, View, Views

SPARE = 2  # further views that are tried for a plot with flagged ones
AS_STEEP = 5  # degrees
AS_MUCH = 0.99  # of the ground in a plot's fullest view: one with less would be the count of other ground


@dataclass(frozen=True)
class CountedView:
    view: View
    parts: list[Part]  # of each piece

    @property
    def flags(self) -> set[Flag]:
        return {flag for part in self.parts for flag in part.flags or ()}


class Rounds:
    def __init__(self, views: Views, wanted: int, absent: Collection[int]) -> None:
        """`absent` are the cameras without a photo."""
        self._views, self._wanted, self._failed = views, wanted, set(absent)
        self._tried: list[list[View]] = [[] for _ in views.canopy.shapes]
        self._parts: dict[int, dict[str, Part]] = {}
        self._open = list(range(len(self._tried)))
        self.asked: dict[int, dict[str, float]] = {}  # of each photo, as a job's `parts`

    def next_photos(self) -> list[int]:
        """Those of which more is asked, once all before have been learned of. None when the choice stands."""
        changed = set()
        for plot in self._open:
            for view in self._more(plot):
                self._tried[plot].append(view)
                self._views.take(view)
                for piece in view.pieces:
                    self.asked.setdefault(piece.photo, {})[piece.outline] = piece.area_m2
                changed |= view.photos
        self._open = [plot for plot, tried in enumerate(self._tried) if any(view.photos & changed for view in tried)]
        return sorted(changed)

    def learn(self, photo: int, result: Count | Failure) -> None:
        if isinstance(result, Failure):
            self._failed.add(photo)
        else:
            self._parts[photo] = {part.outline: part for part in result.parts or ()}

    def used(self, plot: int) -> list[CountedView]:
        """The best first. Flagged ones serve only where there is no other."""
        counted = self._counted(plot)
        return ([each for each in counted if not each.flags] or counted)[: self._wanted]

    def _counted(self, plot: int) -> list[CountedView]:
        views = [view for view in self._tried[plot] if not view.photos & self._failed]
        least = AS_MUCH * max((view.area_m2 for view in views), default=0)
        return [
            CountedView(view, [self._parts[piece.photo][piece.outline] for piece in view.pieces])
            for view in views
            if view.area_m2 >= least
        ]

    def _more(self, plot: int) -> list[View]:
        counted = self._counted(plot)
        good = [each.view for each in counted if not each.flags]
        flagged = {
            piece.photo
            for each in counted
            for piece, part in zip(each.view.pieces, each.parts, strict=True)
            if part.flags
        }
        without = (
            (self._failed & set(self._views.sights.near[plot].tolist()))
            | flagged
            | {photo for view in good for photo in view.photos}
        )
        lacking = min(self._wanted - len(good), self._wanted + SPARE - len(counted))
        more: list[View] = []
        while len(more) < lacking:
            view = self._views.best(plot, without, only_whole=any(view.is_whole for view in good + more))
            if not (view and _adds_to(view, good + more, [each.view for each in counted] + more)):
                break
            more.append(view)
            without |= view.photos
        return more


def _adds_to(view: View, good: list[View], all_views: list[View]) -> bool:
    """Pieces from the outer parts of photos would spoil the mean of better views."""
    if view.area_m2 < AS_MUCH * max((other.area_m2 for other in all_views), default=0):
        return False
    return view.is_whole or not good or view.angle <= max(FROM_ABOVE, min(other.angle for other in good) + AS_STEEP)
