"""A flight's counts as JSON, with enough of its geometry to map them again without its cameras, surface or photos."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from ricecount.cameras.projection import Intrinsics, Pose
from ricecount.flights.canopy import Canopy
from ricecount.flights.counts import FlightCounts


def to_json(counts: FlightCounts, names: Mapping[Path, str]) -> dict[str, Any]:
    """`names` stand for the photos' paths."""
    canopy, lenses = counts.canopy, list(dict.fromkeys(pose.intrinsics for pose in counts.poses.values()))
    numbers = {lens: number for number, lens in enumerate(lenses)}
    return {
        "measures": counts.measures,
        "best": counts.best,
        "notes": counts.notes,
        "lenses": [[lens.width, lens.height, lens.matrix.tolist(), lens.radial, lens.tangential] for lens in lenses],
        "photos": [
            [
                photo,
                names[counts.paths[photo]],
                pose.position.tolist(),
                pose.rotation.tolist(),
                numbers[pose.intrinsics],
            ]
            for photo, pose in counts.poses.items()
        ],
        "shapes": shapely.to_wkb(canopy.shapes, hex=True).tolist(),
        "canopy": {name: getattr(canopy, name).tolist() for name in ("planes", "elevations", "to_map")},
        "crs": canopy.crs.to_wkt(),
        "ground_m2": canopy.ground_m2,
    }


def from_json(stored: dict[str, Any], paths: Mapping[str, Path]) -> FlightCounts:
    lenses = [
        Intrinsics(width, height, np.array(matrix), tuple(radial), tuple(tangential))
        for width, height, matrix, radial, tangential in stored["lenses"]
    ]
    arrays = {name: np.array(values) for name, values in stored["canopy"].items()}
    return FlightCounts(
        stored["measures"],
        [list(map(tuple, pieces)) for pieces in stored["best"]],
        Canopy(
            shapely.from_wkb(stored["shapes"]), crs=pyproj.CRS(stored["crs"]), ground_m2=stored["ground_m2"], **arrays
        ),
        {
            photo: Pose(np.array(position), np.array(rotation), lenses[lens])
            for photo, _, position, rotation, lens in stored["photos"]
        },
        {photo: paths[name] for photo, name, *_ in stored["photos"]},
        stored["notes"],
    )
