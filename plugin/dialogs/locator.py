"""What the dialogs of the three locator algorithms share."""

from typing import Any

import geotopo_core as gt
from geotopo_core.defaults import ghbdbn
from geotopo_core.defaults import locator as defaults

from ..job import Job
from ..parameters import RARE
from .photos import PhotoAlgorithm, vector_fields

METHODS_HELP = (
    "'geotopo' is the most accurate. 'ghbdbn' is the photo paper's, and 'flat' the same without its "
    "hierarchy. The others are that paper's baselines: 'lmss' uses tags, 'im2gps' and 'gvr' pixels, and "
    "'mapping' both."
)


class LocatorAlgorithm(PhotoAlgorithm):
    def add_photos(self, layer_help: str) -> None:
        super().add_photos(layer_help)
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
            "AUTHOR_FIELD",
            "Field with the author",
            "Keeps one person's many photos from outvoting others, and makes radii hold for new people. "
            "Blank takes a field called author, uploader, owner, photographer or user.",
            "PHOTOS",
            optional=True,
        )
        self.add_field(
            "TIME_FIELD",
            "Field with the date or time taken",
            "Blank takes a field called date, time, date_taken or the like, or the photos' own time.",
            "PHOTOS",
            **RARE,
        )

    def add_names(self) -> None:
        self.add_layers(
            "NAMES",
            "More place names",
            "Layers with a field called name, such as a town's places and streets. The world's "
            "countries, regions and towns are built in.",
            optional=True,
        )

    def add_training(self) -> None:
        self.add_choice(
            "FEATURES",
            "What to make of the pixels",
            "'dinov2' recognises places, for the method 'geotopo'. 'inception' is Inception's vector, or the "
            "layer's own. 'auto' takes the first of these that it can. 'paper' is the photo paper's "
            "gradients, colours and textures. 'none' uses tags alone.",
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
            **RARE,
        )
        self.add_choice(
            "PRESET",
            "Size of the belief network",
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
        self.add_seed(defaults.SEED)


def reading_options(job: Job) -> dict[str, Any]:
    options = job.options("TAG_FIELDS", "AUTHOR_FIELD", "TIME_FIELD", "PATH_FIELD", "NETWORK", "DEVICE")
    return options | {"vector_fields": vector_fields(job)}


def training_options(job: Job, methods: list[str]) -> dict[str, Any]:
    """Each method's settings are in the dialog all the time, and count only if it is chosen."""
    known = {name for method in methods for name in gt.option_names(method)}
    own = job.options("N_NEIGHBOURS", "WORD_VECTORS", "PRESET", "LEVELS")
    return {
        **reading_options(job),
        **job.options("FEATURES"),
        **{name: value for name, value in own.items() if name in known},
        "random_state": job["SEED"] or defaults.SEED,
    }
