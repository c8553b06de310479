"""What the dialogs of the three locator algorithms share."""

from typing import Any

from geotopo_core.defaults import ghbdbn, photos
from geotopo_core.defaults import locator as defaults
from geotopo_core.errors import GeoTopoError

from . import typed_lists
from .base import Algorithm
from .job import Job
from .translation import tr

_MORE: dict[str, Any] = {"optional": True, "advanced": True}
METHODS_HELP = (
    "'geotopo' is the most accurate. 'ghbdbn' is the photo paper's, and 'flat' the same without its "
    "hierarchy. The others are that paper's baselines: 'lmss' uses tags, 'im2gps' and 'gvr' pixels, and "
    "'mapping' both."
)


class LocatorAlgorithm(Algorithm):
    def add_photos(self, help: str) -> None:
        self.add_folder(
            "FOLDER",
            "Folder of photos",
            "Their GPS tags, keywords and captions are read.",
            optional=True,
        )
        self.add_layer("PHOTOS", "Or a layer of photos", help, optional=True)
        self.add_field(
            "TAG_FIELDS",
            "Fields with tags",
            "Words with spaces, commas or semicolons between them. Blank takes a field called tags or "
            "keywords, and the photos' own keywords and captions.",
            "PHOTOS",
            multiple=True,
            optional=True,
        )
        self.add_field(
            "PATH_FIELD",
            "Field with the photos' paths",
            "Blank finds it. A relative path starts at the layer's own file.",
            "PHOTOS",
            **_MORE,
        )
        self.add_text(
            "VECTOR_FIELDS",
            "Fields with vectors from another tool, such as: v*",
            "Names with commas between them, a pattern, or one field of lists of numbers.",
            **_MORE,
        )
        self.add_file(
            "NETWORK",
            "Network file",
            "Inception-v3's model.safetensors, to work offline, or an ONNX image model of your own.",
            "Networks (*.safetensors *.onnx)",
            **_MORE,
        )
        self.add_choice(
            "DEVICE",
            "Device",
            "For the networks. 'auto' takes an NVIDIA GPU if it can use one.",
            photos.DEVICES,
            photos.DEVICE,
            advanced=True,
        )

    def add_training(self) -> None:
        self.add_field(
            "AUTHOR_FIELD",
            "Field with the uploader",
            "Keeps one person's many photos from outvoting others, and makes radii hold for new people. "
            "Blank takes a field called author, uploader, owner, photographer or user.",
            "PHOTOS",
            optional=True,
        )
        self.add_choice(
            "FEATURES",
            "What to make of the pixels",
            "'inception' is Inception's vector, or the vectors that the layer has. 'paper' is the photo "
            "paper's gradients, colours and textures. 'none' uses tags alone.",
            defaults.FEATURES,
            defaults.FEATURE,
            advanced=True,
        )
        self.add_integer(
            "N_NEIGHBOURS",
            "Neighbours to average",
            "For 'ghbdbn', 'flat' and 'mapping': the paper's m.",
            defaults.N_NEIGHBOURS,
            minimum=1,
            maximum=defaults.MAX_NEIGHBOURS,
            advanced=True,
        )
        self.add_file(
            "WORD_VECTORS",
            "Word vectors",
            "For 'ghbdbn' and 'flat': a GloVe or word2vec file. Blank learns them from the collection.",
            **_MORE,
        )
        self.add_choice(
            "PRESET",
            "Size of the network",
            "For 'ghbdbn' and 'flat'. 'auto' suits the collection; 'paper' is meant for a million photos.",
            ghbdbn.PRESETS,
            ghbdbn.PRESETS[0],
            advanced=True,
        )
        self.add_integer(
            "LEVELS",
            "Levels of regions",
            "For 'ghbdbn', counting the root.",
            ghbdbn.LEVELS,
            minimum=2,
            maximum=ghbdbn.MAX_LEVELS,
            advanced=True,
        )
        self.add_integer(
            "SEED", "Random seed", "The same seed gives the same result.", defaults.SEED, advanced=True
        )


def photo_source(job: Job) -> Any:
    if job.has("PHOTOS") == bool(job["FOLDER"]):
        raise GeoTopoError(tr("Give either a folder of photos (FOLDER) or a layer of them (PHOTOS)."))
    if job["FOLDER"] and not job["FOLDER"].expanduser().is_dir():
        raise GeoTopoError(tr("There is no folder '{folder}'.").format(folder=job["FOLDER"]))
    return job["FOLDER"] or job.layer("PHOTOS", progress=job.progress.part(0, 0.02))


def reading_options(job: Job) -> dict[str, Any]:
    options = _given(job, "TAG_FIELDS", "PATH_FIELD", "NETWORK", "DEVICE")
    return options | {"vector_fields": typed_lists.entries(job["VECTOR_FIELDS"], ",;")}


def training_options(job: Job, methods: list[str]) -> dict[str, Any]:
    """Each method's settings are in the dialog all the time, and count only if it is chosen."""
    from geotopo_core.locator.estimator import option_names

    known = {name for method in methods for name in option_names(method)}
    own = _given(job, "N_NEIGHBOURS", "WORD_VECTORS", "PRESET", "LEVELS")
    return {
        **reading_options(job),
        **_given(job, "AUTHOR_FIELD", "FEATURES"),
        **{name: value for name, value in own.items() if name in known},
        "random_state": job["SEED"] or defaults.SEED,
    }


def _given(job: Job, *names: str) -> dict[str, Any]:
    return {name.lower(): job[name] for name in names if job[name]}
