"""What counting a flight gives for each plot."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ricecount.cameras.projection import Pose
from ricecount.counting.density import density
from ricecount.counting.result import rounded
from ricecount.detections import Array
from ricecount.errors import some
from ricecount.fields.rows import Row, flag_cell
from ricecount.flights.canopy import Canopy
from ricecount.flights.photos import MOST_NAMED
from ricecount.flights.rounds import CountedView

OF_A_MOSAIC = (
    "count",
    "area_m2",
    "per_m2",
    "covered",
    "plot_area_m2",
    "file",
    "model",
    "at_edge",
    "date",
    "panicle_mm",
)
OF_VIEWS = ("views", "count_sd", "per_m2_sd", "view_angle", "gsd_mm", "elevation_m", "flags")


@dataclass(frozen=True, eq=False)
class FlightCounts:
    """Lists have an item for each plot. Photos are by the number of their camera."""

    measures: list[Row]
    best: list[list[tuple[int, str]]]  # the pieces of its best view: a photo, and an outline in it
    canopy: Canopy
    poses: dict[int, Pose]  # of the best views
    paths: dict[int, Path]
    notes: list[str]

    @cached_property
    def by_photo(self) -> dict[int, dict[int, str]]:
        """The best views' outlines, by photo and then by plot."""
        outlines: dict[int, dict[int, str]] = {photo: {} for photo in self.poses}
        for plot, pieces in enumerate(self.best):
            for photo, outline in pieces:
                outlines[photo][plot] = outline
        return outlines

    def cells(self, plot: int, model: str, date: str | None) -> Row:
        """The columns of plots.csv that are ricecount's own."""
        files = " + ".join(str(self.paths[photo]) for photo, _ in self.best[plot])
        cells = self.measures[plot] | {"file": files, "model": model, "date": date}
        return {name: cells.get(name) for name in (*OF_A_MOSAIC, *OF_VIEWS)}

    def blanks(self, ids: Sequence[str]) -> list[str]:
        """Notes that name the plots without a count."""
        lacking: dict[str, list[str]] = {}
        for plot, measures in zip(ids, self.measures, strict=True):
            if not measures["views"]:
                has_elevation = measures["elevation_m"] is not None
                cause = "no usable photo shows from above" if has_elevation else "the surface model does not cover"
                lacking.setdefault(cause, []).append(plot)
        return [f"plots that {cause} are blank: {some(plots, MOST_NAMED)}" for cause, plots in lacking.items()]

    def on_the_ground(self, photo: int, plot: int, pixels: Array) -> Array:
        """Points [N, 2] of a best view, in the site's x and y."""
        pose = self.poses[photo]
        return self.canopy.hit(plot, pose.position, pose.rays_through(pixels))


def measures_of(views: Sequence[CountedView], plot_m2: float, elevation: float) -> Row:
    """Means over the views, each of which is the sum of its pieces."""
    row: Row = {"covered": 0.0, "plot_area_m2": rounded(plot_m2), "views": 0, "flags": ""}
    row["elevation_m"] = round(float(elevation), 2) if math.isfinite(elevation) else None
    views = [view for view in views if any(part.area_m2 for part in view.parts)]
    if not views:
        return row
    counts, at_edge, areas = (
        [sum(getattr(part, name) for part in view.parts) for view in views] for name in ("count", "at_edge", "area_m2")
    )
    densities = list(map(density, counts, at_edge, areas, strict=True))
    pieces, parts = [p for view in views for p in view.view.pieces], [p for view in views for p in view.parts]
    weights = [piece.area_m2 for piece in pieces]
    lengths = [
        (part.length * piece.gsd_mm, part.count) for piece, part in zip(pieces, parts, strict=True) if part.length
    ]
    return row | {
        "count": rounded(statistics.fmean(counts)),
        "area_m2": rounded(statistics.fmean(areas)),
        "per_m2": rounded(statistics.fmean(densities, areas)),
        "covered": round(statistics.fmean(areas) / plot_m2, 3),
        "at_edge": rounded(statistics.fmean(at_edge)),
        "panicle_mm": round(statistics.fmean(*zip(*lengths, strict=True)), 1) if lengths else None,
        "views": len(views),
        "count_sd": rounded(statistics.stdev(counts)) if views[1:] else None,
        "per_m2_sd": rounded(statistics.stdev(densities)) if views[1:] else None,
        "view_angle": round(statistics.fmean(view.view.angle for view in views), 1),
        "gsd_mm": round(statistics.fmean([piece.gsd_mm for piece in pieces], weights), 3),
        "flags": flag_cell(flag for view in views for flag in view.flags),
    }
