"""One flight's own photos with a trial's plots. All is checked before any counting, so that a mistake shows at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from ricecount.counting.detector import Detector
from ricecount.counting.jobs import Job
from ricecount.counting.options import Options
from ricecount.counting.result import Count, Failure
from ricecount.digest import digest_of
from ricecount.errors import FieldError
from ricecount.fields.outlines import Outlines
from ricecount.flights.canopy import place_plots
from ricecount.flights.checks import check_elevation, check_near, unseen
from ricecount.flights.counts import FlightCounts, measures_of
from ricecount.flights.photos import pose_photos
from ricecount.flights.rounds import Rounds
from ricecount.flights.scale import flight_scale
from ricecount.flights.settings import FlightSettings
from ricecount.flights.sights import Sights
from ricecount.flights.surface import surface_crs
from ricecount.flights.views import Views

# Gives each job's result, in order. Unless it is told to be exact, a stored one may have more parts than its job.
Run = Callable[[Sequence[Job], bool], Iterable[Count | Failure]]


class Flight:
    def __init__(
        self,
        photos: Sequence[Path],
        outlines: Outlines,
        settings: FlightSettings,
        options: Options,
        flown: Mapping[str, str],
    ) -> None:
        """`flown` has the dates of the trial's other flights, by their `cameras_id`."""
        surface, self._options = settings.surface, options
        maps = (crs for crs in (surface_crs(surface), outlines.crs) if crs and not crs.is_geographic)
        self.photos = pose_photos(photos, settings.cameras, next(maps, None))
        if surface is None:
            raise FieldError(
                "the canopy's elevation is never guessed: give --surface, with the flight's surface model (DSM), or "
                "with metres in the cameras' vertical datum"
            )
        self._sights = Sights(
            self.photos.poses, place_plots(outlines, self.photos.site, surface, settings.surface_offset_m)
        )
        check_near(self._sights, outlines.path)
        doubts = check_elevation(self._sights, self.photos, settings.check_surface, flown.get(self.cameras_id))
        self._notes = self.photos.notes + doubts
        absent = set(range(len(self.photos.poses))) - self.photos.paths.keys()
        self._rounds = Rounds(Views(self._sights, settings.views), settings.views, absent)
        self._first = self._rounds.next_photos()
        if not self._first:
            raise unseen(self._sights, outlines.path)

    @property
    def cameras_id(self) -> str:
        return digest_of(self._sights.positions[list(self.photos.paths)].round(3).tobytes())

    def count(self, detector: Detector, run: Run) -> FlightCounts:
        """`detector` only finds the scale. This can be done once."""
        rounds, photos, sizes = self._rounds, self._first, {}
        gsd_mm = self._sights.gsd_mm
        scale = flight_scale(detector, [self._job(photo, gsd_mm=gsd_mm[photo]) for photo in photos])

        def jobs(photos: list[int]) -> list[Job]:
            return [self._job(photo, scale=scale.at(gsd_mm[photo])) for photo in photos]

        while photos:
            for photo, result in zip(photos, run(jobs(photos), False), strict=True):
                rounds.learn(photo, result)
                sizes[photo] = len(result.parts or ()) if isinstance(result, Count) else 0
            photos = rounds.next_photos()
        if photos := [photo for photo, size in sizes.items() if size > len(rounds.asked[photo])]:
            for photo, result in zip(photos, run(jobs(photos), True), strict=True):
                rounds.learn(photo, result)

        canopy, measures, best = self._sights.canopy, [], []
        for plot in range(len(canopy.shapes)):
            used = rounds.used(plot)
            measures.append(measures_of(used, canopy.area_m2(canopy.shapes[plot]), canopy.elevations[plot]))
            best.append([(piece.photo, piece.outline) for each in used[:1] for piece in each.view.pieces])
        shown = {photo for pieces in best for photo, _ in pieces}
        poses = {photo: self.photos.poses[photo] for photo in sorted(shown)}
        return FlightCounts(measures, best, canopy, poses, self.photos.paths, self._notes + scale.notes)

    def _job(self, photo: int, **own: float) -> Job:
        path, options = self.photos.paths[photo], self._options.model_copy(update=own)
        return Job(str(path), path.absolute(), options, parts=dict(self._rounds.asked[photo]))
