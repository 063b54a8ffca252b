"""The usual mistakes in a flight's cameras, surface and plots. Each would give counts that only look right."""

from pathlib import Path

import numpy as np
import shapely

from ricecount.errors import FieldError
from ricecount.flights.parallax import canopy_error
from ricecount.flights.photos import PosedPhotos
from ricecount.flights.sights import LEAST_HEIGHT, Sights

FURTHEST_PLOT = 300  # metres from any camera: beyond it, no elevation would explain that none is seen
ELSEWHERE = 25  # metres between a photo's GPS and its camera: more than either errs
HIGHEST_FLIGHT = 200  # metres above the canopy
# Photos may show the soil in place of the canopy, but nothing above it. In metres, and as a share of the height.
MOST_ABOVE, MOST_BELOW, MOST_SHARE = 0.35, 1.3, 0.06
NOTED_M, NOTED_SHARE = 0.3, 0.03
TAKE_OFF_M, TAKE_OFF_SHARE = 3, 0.4  # how far the canopy may lie from the place of take-off

_CAUSES = (
    "The usual cause is another vertical datum: RTK heights are above the ellipsoid, and maps' above sea level, up to "
    "100 m apart. --surface is the canopy's elevation as the cameras have it, not the crop's height or the bare "
    "ground. --surface-offset-m adds to it"
)
_GO_ON = "If it is right, add --no-check-surface"


def check_near(sights: Sights, plots: Path) -> None:
    cameras = shapely.multipoints(sights.positions[:, :2])
    if shapely.distance(shapely.box(*shapely.total_bounds(sights.canopy.shapes)), cameras) > FURTHEST_PLOT:
        raise unseen(sights, plots)


def unseen(sights: Sights, plots: Path) -> FieldError:
    east, north = (sights.canopy.centres[sights.canopy.known].mean(axis=0) - sights.positions.mean(axis=0))[:2]
    across = f"{abs(east):,.0f} m {'east' if east > 0 else 'west'}"
    way = f"{across} and {abs(north):,.0f} m {'north' if north > 0 else 'south'}"
    return FieldError(
        f"no photo shows any plot from above: those of {plots} lie {way} of the flight's middle. "
        "Check that they are of this field, and have the right CRS"
    )


def check_elevation(sights: Sights, photos: PosedPhotos, in_full: bool, same_cameras_on: str | None) -> list[str]:
    """Returns notes. `same_cameras_on` is the date of another flight that was given these very cameras."""
    height, level = float(np.median(sights.heights)), float(np.median(sights.canopy.elevations[sights.below]))
    given = f"--surface puts the canopy at {level:.1f} m, and the cameras are at {level + height:.1f} m"
    is_possible = LEAST_HEIGHT < height < HIGHEST_FLIGHT
    if not in_full and height > LEAST_HEIGHT:
        return []

    if in_full and photos.from_gps_m > ELSEWHERE:
        raise FieldError(
            f"the cameras are {photos.from_gps_m:,.0f} m from where these photos' GPS puts them: they are another "
            f"flight's, with the same names, or their CRS is not {photos.site.crs.name}. {_GO_ON}"
        )
    if measured := canopy_error(sights, photos.paths):
        error, true_height = measured
        seen = f"{given}, but overlapping photos fit each other at {level + error:.1f} m"
        if abs(error) > max(MOST_ABOVE if error > 0 else MOST_BELOW, MOST_SHARE * true_height) or not is_possible:
            raise FieldError(f"{seen}. {_CAUSES}. {_GO_ON}")
        is_noted = abs(error) > max(NOTED_M, NOTED_SHARE * true_height)
        return [f"{seen}: check the outlines in the report"] if is_noted else []
    if not is_possible:
        raise FieldError(f"{given}: {'below it' if height < 0 else f'{height:.1f} m above it'}. {_CAUSES}")
    if same_cameras_on:
        raise FieldError(
            f"these cameras are those of the flight of {same_cameras_on}, and the photos do not fit each other by "
            f"them: each flight needs its own --cameras. {_GO_ON}"
        )
    if above_take_off := photos.above_take_off:
        flown = float(np.median(list(above_take_off.values())))
        apart = float(np.median(sights.heights[list(above_take_off)])) - flown
        if abs(apart) > max(TAKE_OFF_M, TAKE_OFF_SHARE * flown):
            raise FieldError(
                f"{given}, which is {height:.1f} m above it, but the drone flew {flown:.1f} m above its take-off. "
                f"{_CAUSES}. {_GO_ON}"
            )
    return [f"{given}, which overlapping photos neither confirm nor deny: check the outlines in the report"]
