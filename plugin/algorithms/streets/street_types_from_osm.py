import geotopo_core as gt

from ...base import Group, Job
from ...dialogs.osm import OsmAlgorithm, reading_options, write_town
from ...dialogs.streets import StreetAlgorithm, fit_options, write_typed


class StreetTypesFromOsm(OsmAlgorithm, StreetAlgorithm):
    ID = "streettypesfromosm"
    TITLE = "Street types from OpenStreetMap"
    GROUP = Group.STREETS
    HELP = """
        Maps what kinds of streets a town has, from OpenStreetMap alone. Start here.

        Choose an extract of your town. Or zoom the map to it and choose the map canvas as the extent, which
        downloads it. With both, the extent cuts the town out of a region's file. To try it out, tick the
        sample of central Helsinki.

        Each street gets a type from the places, buildings and land that line it, and the report explains
        each type. Save the model to give a later year the same types. To add data of your own, run
        'Streets from OpenStreetMap' and then 'Discover street types'.

        Wherever you show the result, credit "OpenStreetMap contributors".
        """

    def define(self) -> None:
        self.add_town()
        self.add_fit_options()
        self.add_reading_options()
        self.add_typed_outputs(model=True)
        self.removeParameter("PIECES")  # these streets are cut at their junctions already
        self.add_town_outputs(ticked=False)

    def execute(self, job: Job) -> dict[str, int]:
        # With no streets yet, so that a wrong option stops the job before a download.
        options = fit_options(job, gt.Layer("streets"))
        reading, finding = job.progress.stages("Reading OpenStreetMap", "Finding the types")
        town = gt.read_osm(**reading_options(job), progress=reading)
        result = gt.discover(town, progress=finding, **options)
        write_town(job, vars(town))
        return write_typed(job, result)
