"""Describe photos, and write their locations beside them."""

from typing import Any

import geotopo_core as gt
from geotopo_core.defaults import photos as defaults
from geotopo_core.defaults.streets import MAX_RADIUS_M
from geotopo_core.errors import GeoTopoError

from ..base import RARE, Algorithm, Group, Job, form, tr, typed_lists

# Their text fields are too short for a vector.
_SHORT_TEXT_FORMATS = (".shp", ".shz", ".shp.zip", ".dbf", ".tab", ".mif")


def photo_inputs(layer_help: str) -> list[form.Parameter]:
    """Return the parameters that say where the photos are, and how their pixels are read."""
    return [
        form.Folder("FOLDER", "Folder of photos", optional=True).help(
            "Its subfolders are searched too. The photos' GPS tags, keywords and captions are read."
        ),
        form.Layer("PHOTOS", "Or a layer of photos", optional=True).help(layer_help),
        form.Field("PATH_FIELD", "Field with the photos' paths", "PHOTOS", **RARE).help(
            "Blank finds it. A relative path starts at the layer's own file."
        ),
        form.List(
            "VECTOR_FIELDS",
            "Fields with vectors from another tool, such as: v*",
            typed_lists.field_names,
            **RARE,
        ).help(
            "Names with commas between them, a pattern, or one field of lists of numbers. No photo is then "
            "embedded."
        ),
        form.File("NETWORK", "Network file", "Networks (*.safetensors *.onnx)", **RARE).help(
            "The model.safetensors of Inception-v3 or DINOv2, to work offline, or an ONNX model of your own."
        ),
        form.Choice("DEVICE", "Device", defaults.DEVICES, defaults.DEVICE, advanced=True).help(
            "'auto' takes an NVIDIA GPU if it can use one. 'gpu' stops if it cannot."
        ),
    ]


def photo_source(job: Job) -> Any:
    if job.has("PHOTOS") == bool(job["FOLDER"]):
        raise GeoTopoError(tr("Give either a folder of photos or a layer of them."))
    if job["FOLDER"] and not job["FOLDER"].expanduser().is_dir():
        raise GeoTopoError(tr("There is no folder '{folder}'.").format(folder=job["FOLDER"]))
    return job["FOLDER"] or job["PHOTOS"]


def _scaling(name: str, word: str, default: tuple[float, ...]) -> form.Parameter:
    label = f"{word} of red, green and blue for your own network"
    return form.List(name, label, typed_lists.numbers, ", ".join(map(str, default)), **RARE).help(
        "It gets (value / 255 - mean) / spread, unless it takes bytes."
    )


class DescribePhotos(Algorithm):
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
    PARAMETERS = (
        *photo_inputs(
            "Points, or a table with longitude and latitude. A table without them is located by the photos' "
            "GPS tags."
        ),
        form.Choice("PRECISION", "Precision", defaults.PRECISIONS, defaults.PRECISION, advanced=True).help(
            "'auto' is int8 on a CPU and float16 on a GPU. 'float32' is the exact and slower reference."
        ),
        _scaling("MEAN", "Mean", defaults.OWN_MEAN),
        _scaling("STD", "Spread", defaults.OWN_STD),
        form.scheduler("Its workers must see the photos under the same paths."),
        form.OutputLayer("OUTPUT", "Described photos", form.ANY_GEOMETRY).help(
            "With gt_path, gt_keywords, gt_caption, gt_author, gt_problem, gt_network and gt_vector. A "
            "shapefile cannot hold the vectors."
        ),
        form.OutputNumber("PHOTO_COUNT", "Photos"),
        form.OutputNumber("DESCRIBED_COUNT", "Photos with a vector"),
        form.OutputNumber("LOCATED_COUNT", "Photos with a vector and a location"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        output = str(getattr(job.outputs["OUTPUT"], "path", ""))
        if output.lower().endswith(_SHORT_TEXT_FORMATS):
            raise GeoTopoError(
                tr("'{output}' cannot hold the vectors. Write a GeoPackage.").format(output=output)
            )
        mean, std = tuple(job["MEAN"] or defaults.OWN_MEAN), tuple(job["STD"] or defaults.OWN_STD)
        network = gt.Embedder(job["NETWORK"], job["PRECISION"], job["DEVICE"], mean, std)
        options = job.options("PATH_FIELD", "VECTOR_FIELDS", "SCHEDULER")
        photos = gt.describe_photos(photo_source(job), network=network, **options, progress=job.progress)
        job.write("OUTPUT", photos)
        return {
            "PHOTO_COUNT": len(photos),
            "DESCRIBED_COUNT": sum(map(bool, photos.columns["gt_vector"])),
            "LOCATED_COUNT": photos.texts("gt_problem").count(""),
        }


class ExportLocations(Algorithm):
    TITLE = "Export locations to sidecars"
    GROUP = Group.PHOTOS
    HELP = """
        Writes the locations that you confirmed or moved, and the sure guesses, beside the photos as XMP
        sidecars such as photo.jpg.xmp, which exiftool and photo managers read.

        No photo is changed. A photo that already has another program's sidecar is skipped and counted. A
        guess that you have not confirmed is marked as one, so GeoTopo never takes it for a known location.
        """
    PARAMETERS = (
        form.Layer("PHOTOS", "Located photos").help("From 'Locate photos', with your corrections."),
        form.Number("MAX_RADIUS", "Largest radius of a sure guess (m)", MAX_RADIUS_M).help(
            "0 exports only what you confirmed or moved."
        ),
        form.OutputNumber("WRITTEN_COUNT", "Sidecars written"),
        form.OutputNumber("SKIPPED_COUNT", "Photos skipped"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        export = gt.export_locations(job["PHOTOS"], max_radius=job["MAX_RADIUS"], progress=job.progress)
        return {"WRITTEN_COUNT": len(export.written), "SKIPPED_COUNT": len(export.skipped)}
