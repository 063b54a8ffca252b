"""Which mosaics are tiles of one flight, and which part of the ground each of them answers for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import shapely

from ricecount.counting.density import seen_part
from ricecount.counting.result import Count
from ricecount.fields.dating import in_time
from ricecount.images.georeference import Georeference
from ricecount.images.mosaic import Mosaic

MOST_SHARED = 0.5  # of the smaller one: mosaics that share more show the same ground twice


@dataclass(frozen=True, eq=False)
class MosaicTile:
    mosaic: Mosaic
    result: Count
    date: str | None

    @property
    def place(self) -> Georeference:
        assert self.mosaic.georeference
        return self.mosaic.georeference

    @cached_property
    def seen(self) -> Any:
        return seen_part(self.result)

    def ground_of(self, others: Sequence[MosaicTile]) -> Any:
        """What the others show, in this one's pixels."""
        shapes = [self.place.to_pixels(other.place.to_map(other.seen), other.place.crs) for other in others]
        return shapely.union_all(shapely.make_valid(shapes))

    def repeats(self, other: MosaicTile) -> bool:
        theirs = self.ground_of([other])
        return bool(self.seen.intersection(theirs).area > MOST_SHARED * min(self.seen.area, theirs.area))


def flights_of(tiles: Sequence[MosaicTile]) -> list[list[MosaicTile]]:
    """A tile goes with the one before it, unless its date differs or their flight already shows its ground."""
    flights: list[list[MosaicTile]] = []
    for tile in sorted(tiles, key=lambda tile: in_time(tile.date)):
        if not flights or tile.date != flights[-1][0].date or any(map(tile.repeats, flights[-1])):
            flights.append([])
        flights[-1].append(tile)
    return flights
