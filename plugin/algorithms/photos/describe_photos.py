from qgis.core import QgsProcessingContext

import geotopo_core as gt
from geotopo_core.defaults import photos as defaults
from geotopo_core.errors import GeoTopoError

from ...base import ANY_GEOMETRY, RARE, Group, Job, tr
from ...dialogs import typed_lists
from ...dialogs.photos import PhotoAlgorithm, photo_source, vector_fields

# Their text fields are too short for a vector.
_SHORT_TEXT_FORMATS = (".shp", ".shz", ".shp.zip", ".dbf", ".tab", ".mif")


class DescribePhotos(PhotoAlgorithm):
    ID = "describephotos"
    TITLE = "Describe photos"
    GROUP = Group.PHOTOS
    COMPILES = False
    HELP = f"""
        Turns photos into points that carry what each one shows, for street typing and for the locator.

        Give a folder, whose photos are located by their GPS tags, or a layer or CSV with a field of paths.
        JPEG, PNG, WebP, TIFF and HEIC are read, up to {defaults.MAX_PIXELS // 10**6} megapixels.
        Panoramas are used whole. The photos are never changed, and are not uploaded anywhere.

        Every photo gets a row. If it cannot be read or located, gt_problem says why.

        The first run downloads the network, Inception-v3 (95 MB), from huggingface.co. Results are cached,
        so a repeated or cancelled run goes on where it stopped.
        """

    def define(self) -> None:
        self.add_photos(
            "Points, or a table with longitude and latitude. A table without them is located by the photos' "
            "GPS tags."
        )
        self._define_network()
        self.add_scheduler("Its workers must see the photos under the same paths.")
        self.add_output_layer(
            "OUTPUT",
            "Described photos",
            "With gt_path, gt_keywords, gt_caption, gt_author, gt_problem, gt_network and gt_vector. A "
            "shapefile cannot hold the vectors.",
            ANY_GEOMETRY,
        )
        self.add_output_number("PHOTO_COUNT", "Photos")
        self.add_output_number("DESCRIBED_COUNT", "Photos with a vector")
        self.add_output_number("LOCATED_COUNT", "Photos with a vector and a location")

    def _define_network(self) -> None:
        self.add_choice(
            "PRECISION",
            "Precision",
            "'auto' is int8 on a CPU and float16 on a GPU. 'float32' is the exact and slower reference.",
            defaults.PRECISIONS,
            defaults.PRECISION,
            advanced=True,
        )
        for name, label, numbers in (
            ("MEAN", "Mean", defaults.OWN_MEAN),
            ("STD", "Spread", defaults.OWN_STD),
        ):
            self.add_text(
                name,
                f"{label} of red, green and blue for your own network",
                "It gets (value / 255 - mean) / spread, unless it takes bytes.",
                ", ".join(map(str, numbers)),
                **RARE,
            )

    def execute(self, job: Job) -> dict[str, int]:
        # Asking with the real context would mark the file for loading, even if the run fails.
        output = self.parameterAsOutputLayer(job.parameters, "OUTPUT", QgsProcessingContext())
        if output.lower().endswith(_SHORT_TEXT_FORMATS):
            raise GeoTopoError(
                tr("'{output}' cannot hold the vectors. Write a GeoPackage.").format(output=output)
            )

        photos = gt.describe_photos(
            photo_source(job),
            job["PATH_FIELD"],
            network=_embedder(job),
            vector_fields=vector_fields(job),
            executor=job["SCHEDULER"],
            progress=job.progress,
        )
        job.write("OUTPUT", photos)
        return {
            "PHOTO_COUNT": len(photos),
            "DESCRIBED_COUNT": sum(map(bool, photos.columns["gt_vector"])),
            "LOCATED_COUNT": photos.texts("gt_problem").count(""),
        }


def _embedder(job: Job) -> "gt.Embedder":
    try:
        typed = {name: typed_lists.entries(job[name], ",; ") for name in ("MEAN", "STD")}
        mean, std = (tuple(map(float, numbers)) for numbers in typed.values())
    except ValueError:
        raise GeoTopoError(
            tr("The mean and the spread take three numbers each, such as 0.5, 0.5, 0.5.")
        ) from None
    precision, device = job["PRECISION"] or defaults.PRECISION, job["DEVICE"] or defaults.DEVICE
    return gt.Embedder(job["NETWORK"], precision, device, mean or defaults.OWN_MEAN, std or defaults.OWN_STD)
