"""What the dialogs that read photos share, each part with the code that reads it."""

from typing import Any

from geotopo_core.defaults import photos as defaults
from geotopo_core.errors import GeoTopoError

from ..base import Algorithm
from ..job import Job
from ..parameters import RARE
from ..translation import tr
from . import typed_lists


class PhotoAlgorithm(Algorithm):
    def add_photos(self, layer_help: str) -> None:
        self.add_folder(
            "FOLDER",
            "Folder of photos",
            "Its subfolders are searched too. The photos' GPS tags, keywords and captions are read.",
            optional=True,
        )
        self.add_layer("PHOTOS", "Or a layer of photos", layer_help, optional=True)
        self.add_field(
            "PATH_FIELD",
            "Field with the photos' paths",
            "Blank finds it. A relative path starts at the layer's own file.",
            "PHOTOS",
            **RARE,
        )
        self.add_text(
            "VECTOR_FIELDS",
            "Fields with vectors from another tool, such as: v*",
            "Names with commas between them, a pattern, or one field of lists of numbers. No photo is then "
            "embedded.",
            **RARE,
        )
        self.add_file(
            "NETWORK",
            "Network file",
            "The model.safetensors of Inception-v3 or DINOv2, to work offline, or an ONNX model of your own.",
            "Networks (*.safetensors *.onnx)",
            **RARE,
        )
        self.add_choice(
            "DEVICE",
            "Device",
            "'auto' takes an NVIDIA GPU if it can use one. 'gpu' stops if it cannot.",
            defaults.DEVICES,
            defaults.DEVICE,
            advanced=True,
        )


def photo_source(job: Job) -> Any:
    if job.has("PHOTOS") == bool(job["FOLDER"]):
        raise GeoTopoError(tr("Give either a folder of photos or a layer of them."))
    if job["FOLDER"] and not job["FOLDER"].expanduser().is_dir():
        raise GeoTopoError(tr("There is no folder '{folder}'.").format(folder=job["FOLDER"]))
    return job["FOLDER"] or job.layer("PHOTOS")


def vector_fields(job: Job) -> list[str]:
    return typed_lists.entries(job["VECTOR_FIELDS"], ",;")
