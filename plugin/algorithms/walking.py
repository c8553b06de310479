"""Questions on the walking network: footfall, access, walks, high streets and districts."""

from dataclasses import replace
from functools import partial
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform

import geotopo_core as gt
from geotopo_core.defaults import walking as defaults
from geotopo_core.defaults.answers import CENTRE_GAP_M
from geotopo_core.defaults.streets import USES
from geotopo_core.defaults.uses import HIGH_STREETS
from geotopo_core.errors import GeoTopoError

from ..base import LINES, POLYGONS, RARE, Algorithm, Group, Job, form, tr, typed_lists
from ..dialogs.streets import STREETS, TYPED, VENUES_AND_FRONTAGE, data_layers

POPULATION = (
    form.Layer("POPULATION", "Population", optional=True).help("Polygons with their number of residents."),
    form.Field("POPULATION_FIELD", "Field of the residents", "POPULATION", optional=True).help(
        "Blank finds 'population'."
    ),
)
PATHS = (
    form.File("EXTRACT", "OpenStreetMap extract", form.OSM_FILES, optional=True).help(
        "For its transit stops, and for footways and underpasses if the streets lack them."
    ),
    form.Layer("PATHS", "Paths", LINES, **RARE).help(
        "In place of an extract: more lines to walk on, which meet the streets."
    ),
)
CITY = (
    replace(STREETS, optional=True).help("Centrelines. Left blank, the extract's."),
    *VENUES_AND_FRONTAGE,
    *PATHS,
    form.Layer("COUNTS", "Pedestrian counts", optional=True).help("Points, all counted for the same period."),
    form.Field("COUNT_FIELD", "Field of the counts", "COUNTS", optional=True).help("Blank finds 'count'."),
)
SUMMARY = form.OutputText("SUMMARY", "The finding in words")


class EstimateFootfall(Algorithm):
    TITLE = "Estimate footfall"
    GROUP = Group.ANSWERS
    HELP = """
        Estimates how many people walk along each street, from the network, venues, buildings and stops.

        Give streets with venues and buildings, or an OpenStreetMap extract alone. Without counts, the median
        street has a footfall of 1. With counts, the estimate is in their unit and has an 80% interval.

        Each street also gets its reach and its betweenness, by length, floor area and venues.
        """
    PARAMETERS = (
        *CITY,
        form.List(
            "RADII",
            "Radii of reach and betweenness, in metres",
            typed_lists.radii,
            "; ".join(map(str, defaults.RADII_M)),
            advanced=True,
        ).help("Walking distances, such as: 400; 2000. They do not change the footfall."),
        form.OutputLayer("OUTPUT", "Footfall", LINES).help(
            "Every street, with gt_footfall and its measures."
        ),
        form.REPORT.help("The busiest streets, and the error of the estimate."),
        SUMMARY,
    )

    def execute(self, job: Job) -> dict[str, str]:
        return job.write_answer(gt.estimate_footfall(**footfall_inputs(job), radii=job["RADII"]))


class CompareFootfall(Algorithm):
    TITLE = "Footfall before and after a scheme"
    GROUP = Group.ANSWERS
    HELP = """
        Estimates how a scheme, such as a new bridge or 30 new shops, changes the footfall of every street.

        Give the city as for 'Estimate footfall', and draw the scheme in a layer of its own. Each end of a new
        line is joined to the nearest street within 30 m. The line passes over whatever it crosses.
        """
    PARAMETERS = (
        form.Layer("NEW_STREETS", "New streets, paths or bridges", LINES, optional=True).help(
            "Their centrelines."
        ),
        form.Layer("NEW_VENUES", "New venues", optional=True).help("A point for each."),
        *CITY,
        form.OutputLayer("OUTPUT", "Change in footfall", LINES).help(
            "With gt_before, gt_footfall and gt_change."
        ),
        form.REPORT.help("The streets that change most."),
        SUMMARY,
    )

    def execute(self, job: Job) -> dict[str, str]:
        scheme = job.options("NEW_STREETS", "NEW_VENUES")
        return job.write_answer(gt.compare_footfall(**footfall_inputs(job), **scheme))


class WalkingAccess(Algorithm):
    TITLE = "Walking access"
    GROUP = Group.ANSWERS
    HELP = """
        Finds the minutes on foot from every street to a use, a theme, a venue group or a layer of places.

        With population polygons, it says how many people live beyond 5, 10 and 15 minutes, and where. Give
        the buildings too, so that residents are spread over the homes. A venue group needs the venues.

        A street with no way there is NULL. gt_at_edge marks one whose nearest may lie outside the data.
        """
    PARAMETERS = (
        TYPED.help("For a venue group or places, any streets will do."),
        form.List("TO", "Walk to, such as: shopping; parks", typed_lists.entries, "shopping").help(
            "Uses, venue groups, themes or types, of which the nearest counts. Or 'transit stops' alone."
        ),
        form.Layer("PLACES", "Or to these places", optional=True).help(
            "Points or polygons, such as schools."
        ),
        *POPULATION,
        *VENUES_AND_FRONTAGE,
        *PATHS,
        form.OutputLayer("OUTPUT", "Walking access", LINES).help("Every street, with gt_minutes."),
        form.REPORT.help("How many live how far away, and where."),
        SUMMARY,
    )

    def execute(self, job: Job) -> dict[str, str]:
        to = job["PLACES" if job.has("PLACES") else "TO"]
        options = job.options("POPULATION", "POPULATION_FIELD") | paths_of(job)
        access = gt.walking_access(job["STREETS"], to, data_layers(job), **options, progress=job.progress)
        return job.write_answer(access)


class RouteByType(Algorithm):
    TITLE = "Walk by type"
    GROUP = Group.ANSWERS
    HELP = """
        Finds the walk with the most of a use or type, or the least, and the shortest walk beside it.

        The walk keeps within the detour, passes no junction twice, and keeps off motorways and closed ways.
        Streets that GeoTopo made from OpenStreetMap bring their footways, steps and underpasses along.

        Each end is moved to the nearest street, which may be up to 500 m away.
        """
    PARAMETERS = (
        TYPED,
        form.Point("START", "Start").help("Click it on the map, or type: 24.94,60.17 [EPSG:4326]"),
        form.Point("END", "End").help("Click it on the map, or type: 24.94,60.17 [EPSG:4326]"),
        form.List("PREFER", "Prefer, such as: green; visitor", typed_lists.entries, optional=True).help(
            f"Types by name or number, or uses: {', '.join(USES[:-1])}. With nothing to avoid, blank "
            "is shopping."
        ),
        form.List("AVOID", "Avoid, such as: industrial", typed_lists.entries, optional=True).help(
            "Uses or types, likewise."
        ),
        form.Number(
            "MAX_DETOUR", "Longest detour", defaults.MAX_DETOUR, maximum=defaults.LARGEST_DETOUR
        ).help("0.3 allows a walk 30% longer than the shortest."),
        *PATHS,
        form.OutputLayer("OUTPUT", "Walk", LINES).help("Its segments in order, with their streets' fields."),
        form.OutputLayer("SHORTEST", "Shortest walk", LINES, optional=True).help("The same of the shortest."),
        form.OutputNumber("LENGTH", "Metres of the walk"),
        form.OutputNumber("ALONG", "Of those, along what was asked for"),
        form.OutputNumber("SHORTEST_LENGTH", "Metres of the shortest"),
        form.OutputNumber("SHORTEST_ALONG", "Of those, along what was asked for"),
    )

    def execute(self, job: Job) -> dict[str, float]:
        ends = _lonlat(job, "START"), _lonlat(job, "END")
        options = job.options("PREFER", "AVOID", "MAX_DETOUR") | paths_of(job)
        walk = gt.route(partial(_streets_within, job), *ends, **options, progress=job.progress)
        job.write("OUTPUT", walk)
        job.write("SHORTEST", walk.shortest)
        return {
            "LENGTH": round(walk.length_m, 1),
            "ALONG": round(walk.along_m, 1),
            "SHORTEST_LENGTH": round(walk.shortest.length_m, 1),
            "SHORTEST_ALONG": round(walk.shortest.along_m, 1),
        }


class HighStreets(Algorithm):
    TITLE = "High streets"
    GROUP = Group.ANSWERS
    HELP = """
        Finds the city's centres, joined across street names and short gaps, and describes each.

        A centre has at least five venues. It gets a name, its length, theme, footfall and most similar
        centres. Give the venues again for its mix, vacancy and chains, a population for its residents within
        ten minutes' walk, and an earlier year for the change.

        The report has a numbered map, a ranked table and a page for each centre.
        """
    PARAMETERS = (
        TYPED,
        *VENUES_AND_FRONTAGE,
        *POPULATION,
        form.Layer("BEFORE", "Street types of an earlier year", LINES, optional=True).help("For the change."),
        form.List("USES", "Uses or types of a centre", typed_lists.entries, "; ".join(HIGH_STREETS)).help(
            "Separated by semicolons."
        ),
        form.Number("MAX_GAP", "Longest gap, in metres", CENTRE_GAP_M).help("Along the streets."),
        *PATHS,
        form.OutputLayer("OUTPUT", "High streets", LINES).help("A line for each centre, the largest first."),
        form.REPORT.help("A map, a table and a page for each centre."),
        form.OutputNumber("CENTRE_COUNT", "Number of centres"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        options = job.options("USES", "MAX_GAP", "BEFORE", "POPULATION", "POPULATION_FIELD") | paths_of(job)
        centres = gt.high_streets(job["STREETS"], data_layers(job), **options, progress=job.progress)
        job.write_answer(centres)
        return {"CENTRE_COUNT": len(centres)}


class DistrictSummary(Algorithm):
    TITLE = "District summary"
    GROUP = Group.ANSWERS
    HELP = """
        Gives the kilometres and shares of each use, the themes, activity and access for any polygons.

        A street on a border counts half for each side, so the totals add up. Without polygons there is a row
        for each city in the layer. An output of 'Walking access' keeps its own minutes.
        """
    PARAMETERS = (
        TYPED,
        form.Layer("DISTRICTS", "Districts", POLYGONS, optional=True).help(
            "Such as wards or neighbourhoods."
        ),
        form.List("TO", "Measure the walk to", typed_lists.entries, "shopping").help(
            "Uses, themes or types, separated by semicolons."
        ),
        *POPULATION,
        form.OutputLayer("OUTPUT", "District summary", POLYGONS).help("Each polygon, with its figures."),
        form.REPORT.help("A map and the tables."),
    )

    def execute(self, job: Job) -> None:
        options = job.options("DISTRICTS", "TO", "POPULATION", "POPULATION_FIELD")
        job.write_answer(gt.district_summary(job["STREETS"], **options, progress=job.progress))


def footfall_inputs(job: Job) -> dict[str, Any]:
    """The `CITY`, as the arguments of `estimate_footfall`."""
    if not (job.has("STREETS") or job["EXTRACT"]):
        raise GeoTopoError(tr("Choose a layer of streets, or an OpenStreetMap extract."))
    own = {"streets": job["STREETS" if job.has("STREETS") else "EXTRACT"], "layers": data_layers(job)}
    own |= paths_of(job) if job.has("STREETS") else job.options("PATHS")
    return own | job.options("COUNTS", "COUNT_FIELD") | {"progress": job.progress}


def paths_of(job: Job) -> dict[str, Any]:
    """The `PATHS`, as the library's argument."""
    return {"paths": job["PATHS" if job.has("PATHS") else "EXTRACT"]}


def _lonlat(job: Job, name: str) -> list[float]:
    """A point that names no coordinate system is in the project's, or failing that in the streets'."""
    point, crs = job[name]
    if not crs.isValid():
        crs = QgsCoordinateReferenceSystem(str(_streets_within(job, (0, 0, 0, 0)).crs))
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    point = QgsCoordinateTransform(crs, degrees, job.context.transformContext()).transform(point)
    return [point.x(), point.y()]


def _streets_within(job: Job, window: tuple[float, float, float, float] | None) -> "gt.Layer":
    source = job.source("STREETS")
    source.address = replace(source.address, window=window)
    return job["STREETS"]
