import geotopo_core as gt
from geotopo_core.defaults import locator as defaults
from geotopo_core.errors import GeoTopoError, Option

from ...base import Group
from ...dialogs.locator import METHODS_HELP, LocatorAlgorithm, training_options
from ...dialogs.photos import photo_source
from ...job import Job
from ...parameters import MODEL_FILES, ON_REQUEST, POLYGONS
from ...translation import tr


class TrainLocator(LocatorAlgorithm):
    ID = "trainlocator"
    TITLE = "Train photo locator"
    GROUP = Group.PHOTOS
    HELP = f"""
        Learns from the photos that have a location, so that 'Locate photos' can place those that have none.

        It learns from tags, from pixels or from both. The default method recognises a place that a training
        photo shows, and knows the world's place names. Its first run downloads the network DINOv2 (88 MB)
        from huggingface.co. It needs
        {defaults.MIN_PHOTOS} located photos ('ghbdbn' and 'flat' need more), and takes up to
        {defaults.MAX_PHOTOS:,}.

        The model file holds the location, tags and name of each training photo, but no addresses or handles.
        It holds no authors or times, unless you keep the timeline.
        """

    def define(self) -> None:
        self.add_photos(
            "Points, or a table with longitude and latitude. Photos without a location are left out."
        )
        self.add_names()
        self.add_training()
        self.add_choice("METHOD", "Method", METHODS_HELP, defaults.METHODS, defaults.METHOD, advanced=True)
        self.add_boolean(
            "KEEP_TIMELINE",
            "Keep the timeline in the locator",
            "It can then place your other photos by their time. Anybody who has the file can find out where "
            "each photographer was, and when.",
        )
        self.add_output_file(
            "MODEL",
            "Photo locator",
            "For 'Locate photos'. Save it to a file: a temporary one is gone when QGIS closes.",
            MODEL_FILES,
        )
        self.add_output_layer(
            "REGIONS",
            "Regions",
            "For 'geotopo' and 'ghbdbn': nested polygons, each with its photo count and characteristic tags.",
            POLYGONS,
            **ON_REQUEST,
        )
        self.add_output_file(
            "ONNX",
            "Deep belief network",
            "For 'ghbdbn' and 'flat': the network alone, for other tools.",
            "ONNX files (*.onnx)",
            **ON_REQUEST,
        )
        self.add_output_number("PHOTO_COUNT", "Photos learned from")

    def execute(self, job: Job) -> dict[str, int]:
        method = job["METHOD"] or defaults.METHOD
        for output, methods in (
            ("REGIONS", defaults.REGION_METHODS),
            ("ONNX", defaults.BELIEF_NETWORK_METHODS),
        ):
            if job.has(output) and method not in methods:
                message = tr(" is no output of the method '{method}'. Skip it, or choose one of: {methods}.")
                raise GeoTopoError(Option(output), message.format(method=method, methods=", ".join(methods)))
        options = training_options(job, [method])
        locator = gt.train_locator(
            photo_source(job),
            method,
            names=job.layers("NAMES"),
            **options,
            progress=job.progress,
        )
        locator.save(job.file("MODEL"), keep_timeline=job["KEEP_TIMELINE"])
        if job.has("REGIONS"):
            regions = gt.region_layer(locator.regions_)
            job.write("REGIONS", regions, qml=gt.region_style(regions))
        if job.has("ONNX"):
            locator.export_onnx(job.file("ONNX"))
        return {"PHOTO_COUNT": len(locator.rows_)}
