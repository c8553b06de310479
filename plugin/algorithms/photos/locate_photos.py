import geotopo_core as gt
from geotopo_core.defaults import locator as defaults
from geotopo_core.defaults.streets import MAX_RADIUS_M

from ...base import Group
from ...dialogs.locator import LocatorAlgorithm, reading_options
from ...dialogs.photos import photo_source
from ...job import Job
from ...parameters import MODEL_FILES, ON_REQUEST, POINTS, POLYGONS, RARE


class LocatePhotos(LocatorAlgorithm):
    ID = "locatephotos"
    TITLE = "Locate photos"
    GROUP = Group.PHOTOS
    HELP = f"""
        Puts photos without a location on the map, and says how far to trust each answer.

        It goes by place names in the tags, by the same person's or camera's photos nearby in time, by a GPX
        track, and by what a locator has learned. gt_radius_m holds the true place {defaults.COVERAGE:.0%} of
        the time. Where gt_basis says 'no evidence', the point is only where the other photos tend to be.

        To correct a guess, move its point, type over gt_lon and gt_lat, or tick gt_confirmed. It is then a
        known location when you locate, train or export from that layer. Street typing uses radii of at most
        {MAX_RADIUS_M:g} m. The photo files are never changed. Place names are from GeoNames (CC BY 4.0).
        """

    def define(self) -> None:
        self.add_file(
            "MODEL",
            "Photo locator",
            "From 'Train photo locator'. Without one, place names, time and the track are used alone.",
            MODEL_FILES,
            optional=True,
        )
        self.add_photos("A table or a layer. Photos that have a location keep it.")
        self.add_names()
        self.add_file(
            "TRACK",
            "GPS track",
            "Photos that have a time of day are put on it.",
            "Tracks (*.gpx *.GPX *.kml *.kmz *.tcx *.fit *.FIT *.nmea *.log *.json *.gz)",
            optional=True,
        )
        self.add_number(
            "CLOCK_OFFSET",
            "Seconds by which the camera is ahead of UTC",
            "Blank works it out from located photos on the track, or else covers each time zone that fits.",
            minimum=-1e9,
            decimals=0,
            **RARE,
        )
        self.add_boolean(
            "RELOCATE",
            "Also guess for photos that have a location",
            "The output then shows the guess in place of their own location.",
        )
        self.add_integer(
            "N_ALTERNATIVES",
            "Alternatives for each photo",
            "The most places to list, with the method 'geotopo'.",
            defaults.N_ALTERNATIVES,
            minimum=1,
            maximum=defaults.MAX_ALTERNATIVES,
            advanced=True,
        )
        self.add_output_layer(
            "OUTPUT",
            "Located photos",
            "Every photo, coloured by confidence, with gt_lon, gt_lat, gt_radius_m, gt_confidence, gt_basis, "
            "gt_confirmed, and the tags and similar photos behind the answer in gt_tags and gt_similar. "
            "gt_match is the training photo that shows the same place.",
            POINTS,
        )
        self.add_output_layer(
            "RADII", "Radii", "A circle around each guess that rests on evidence.", POLYGONS, **ON_REQUEST
        )
        self.add_output_layer(
            "ALTERNATIVES",
            "Alternatives",
            "Each photo's likeliest places, with the probability that it was taken within gt_reach_m of "
            "each.",
            POINTS,
            **ON_REQUEST,
        )
        self.add_output_number("LOCATED_COUNT", "Photos placed by evidence")
        self.add_output_number("SURE_COUNT", f"Guesses within {MAX_RADIUS_M:g} m")
        self.add_output_number("NO_EVIDENCE_COUNT", "Photos with no evidence")

    def execute(self, job: Job) -> dict[str, int]:
        located = gt.locate_photos(
            job["MODEL"],
            photo_source(job),
            names=job.layers("NAMES"),
            track=job["TRACK"],
            clock_offset=job["CLOCK_OFFSET"],
            relocate=job["RELOCATE"],
            n_alternatives=job["N_ALTERNATIVES"] or defaults.N_ALTERNATIVES,
            **reading_options(job),
            progress=job.progress,
        )
        if earlier := job.replaced_layer("OUTPUT"):
            located.check_keeps_corrections(earlier)
        job.write("OUTPUT", located.layer(), qml=gt.located_style())
        if job.has("RADII"):
            job.write("RADII", located.radii(), qml=gt.radii_style())
        if job.has("ALTERNATIVES"):
            job.write("ALTERNATIVES", located.alternatives(), qml=gt.alternatives_style())
        guess = located.guess
        return {
            "LOCATED_COUNT": int(guess.informed.sum()),
            "SURE_COUNT": int((guess.radius_m <= MAX_RADIUS_M).sum()),
            "NO_EVIDENCE_COUNT": int((~guess.informed).sum()),
        }
