import geotopo_core as gt
from geotopo_core.defaults import locator as defaults
from geotopo_core.defaults.streets import MAX_RADIUS_M

from ...base import Group
from ...dialogs.locator import LocatorAlgorithm, reading_options
from ...dialogs.photos import photo_source
from ...job import Job
from ...parameters import MODEL_FILES, ON_REQUEST, POINTS, POLYGONS


class LocatePhotos(LocatorAlgorithm):
    ID = "locatephotos"
    TITLE = "Locate photos"
    GROUP = Group.PHOTOS
    HELP = f"""
        Puts photos without a location on the map, and says how far to trust each answer.

        gt_radius_m holds the true place {defaults.COVERAGE:.0%} of the time, for photos like those that the
        locator learned from. A photo from somewhere else altogether is still put within the collection's
        area. Where gt_basis says 'no evidence', the point is only where the collection's photos tend to be.

        The output can go straight into street typing, which uses the photos whose radius is at most
        {MAX_RADIUS_M:g} m. The photo files are never changed.
        """

    def define(self) -> None:
        self.add_file("MODEL", "Photo locator", "From 'Train photo locator'.", MODEL_FILES)
        self.add_photos("A table or a layer. Photos that have a location keep it.")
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
            "and the tags and similar photos behind the answer in gt_tags and gt_similar.",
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
        from geotopo_core.style.photos import alternatives_style, confidence_style

        progress = job.progress
        located = gt.locate_photos(
            job["MODEL"],
            photo_source(job),
            relocate=job["RELOCATE"],
            n_alternatives=job["N_ALTERNATIVES"] or defaults.N_ALTERNATIVES,
            **reading_options(job),
            progress=progress.part(0.02, 0.8),
        )
        job.write("OUTPUT", located.layer(), qml=confidence_style("point"), progress=progress.part(0.8, 0.9))
        if job.has("RADII"):
            job.write(
                "RADII", located.radii(), qml=confidence_style("polygon"), progress=progress.part(0.9, 0.95)
            )
        if job.has("ALTERNATIVES"):
            job.write(
                "ALTERNATIVES",
                located.alternatives(),
                qml=alternatives_style(),
                progress=progress.part(0.95, 1),
            )
        guess = located.guess
        return {
            "LOCATED_COUNT": int(guess.informed.sum()),
            "SURE_COUNT": int((guess.radius_m <= MAX_RADIUS_M).sum()),
            "NO_EVIDENCE_COUNT": int((~guess.informed).sum()),
        }
