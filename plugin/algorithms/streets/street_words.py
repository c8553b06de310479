from typing import Any

import geotopo_core as gt
from geotopo_core.defaults import photos, streets

from ...base import MODEL_FILES, RARE, Group, Job
from ...dialogs import typed_lists
from ...dialogs.streets import StreetAlgorithm, texts, venues


class StreetWords(StreetAlgorithm):
    ID = "streetwords"
    TITLE = "Street words"
    GROUP = Group.STEPS
    HELP = """
        Counts the words of one layer along each street, for 'Fit street types'.

        Run it once for each layer: texts, venues, trees, photos, or anything else with a place and a word.
        The log counts every item that could not be used.

        The table has a row for each word on each street, and a first row that holds the settings. Keep it
        whole, as a temporary layer, a GeoPackage or a CSV. It fits only the streets that it was made from.
        """

    def define(self) -> None:
        self.add_streets("Used here only to tell which streets are freeways, which receive no items.")
        self.add_layer("ITEMS", "Items", "Points, polygons, or a table with longitude and latitude.")
        self.add_choice(
            "KIND",
            "What the items hold",
            "With 'categories' each whole value is one word. 'text' is split into words. 'photos' takes a "
            "layer from 'Describe photos'.",
            ("categories", "text", "photos"),
            "categories",
        )
        self.add_field("FIELD", "Category or text field", "Not needed for photos.", "ITEMS", optional=True)
        self.add_author_field("ITEMS")
        self.add_number(
            "MAX_DISTANCE",
            "Distance limit in metres",
            f"Blank is {streets.MAX_DISTANCE_M:g} m, or {photos.MAX_DISTANCE_M:g} m for photos.",
            optional=True,
        )
        self.add_text(
            "NAME", "Name", "What the report and the weights call it. Blank is the layer's name.", **RARE
        )
        self.add_number("WEIGHT", "Weight", "How much it counts beside the other tables.", 1.0, advanced=True)
        self.add_number(
            "FALLBACK_DISTANCE",
            "Second distance limit in metres",
            "In the method 'geotopo', an item with no street inside the limit goes to the nearest one within "
            f"this. Blank is {streets.FALLBACK_DISTANCE_M:g} m, or none for photos.",
            **RARE,
        )
        self.add_boolean(
            "NEAREST",
            "Nearest street only",
            "Otherwise an item counts for every street inside the limit.",
            advanced=True,
        )
        self.add_integer(
            "MIN_STREETS",
            "Fewest streets that a word must occur on",
            f"Rarer words are dropped. Blank is {streets.MIN_STREETS_PER_WORD} for text, and otherwise 1.",
            minimum=1,
            **RARE,
        )
        self.add_text(
            "LANGUAGES",
            "Languages of the texts, such as: en, fi",
            "Whose stop words are dropped. Blank finds the languages from the texts.",
            **RARE,
        )
        self.add_text("STOP_WORDS", "More words to drop from the texts", "Such as the city's name.", **RARE)
        self.add_number(
            "THRESHOLD",
            "Size at which a photo's value becomes a word",
            f"Blank is {photos.INCEPTION_THRESHOLD:g} for Inception's vectors. For others, the size that "
            f"{photos.WORD_SHARE:.0%} of the values exceed.",
            **RARE,
        )
        self.add_photo_radius()
        self.add_file(
            "LOCATOR",
            "Photo locator whose network makes the words",
            "For photos: a 'ghbdbn' or 'flat' locator, which turns pixels and tags together into words.",
            MODEL_FILES,
            **RARE,
        )
        self.add_file(
            "MODEL",
            "Model that the words are meant for",
            "For 'Apply street types': the words are then made as the model's own were.",
            MODEL_FILES,
            **RARE,
        )
        self.add_category_options()
        self.add_output_layer("OUTPUT", "Street words", "The table of words.")
        self.add_output_number("WORD_COUNT", "Different words")
        self.add_output_number("USED_COUNT", "Items used")
        self.add_output_number("UNUSED_COUNT", "Items left out")

    def execute(self, job: Job) -> dict[str, int]:
        words = gt.street_words(
            job.layer("STREETS", job["STREET_FIELDS"]),
            _modality(job),
            **job.options("STREET_FIELDS", "MODEL"),
            progress=job.progress,
        )
        job.write("OUTPUT", words.to_layer())
        tally = words.evidence_tally
        return {
            "WORD_COUNT": len(words.vocabulary),
            "USED_COUNT": tally.used,
            "UNUSED_COUNT": tally.read - tally.used,
        }


def _modality(job: Job) -> Any:
    options = job.options(
        "NAME", "WEIGHT", "MAX_DISTANCE", "FALLBACK_DISTANCE", "NEAREST", "MIN_STREETS", "MAX_RADIUS"
    )
    if job["KIND"] == "photos" and job["LOCATOR"]:
        return gt.NetworkWords(job.layer("ITEMS"), job["LOCATOR"], **options)
    if job["KIND"] == "photos":
        return gt.Photos(job.layer("ITEMS"), threshold=job["THRESHOLD"], **options)
    if job["KIND"] != "text":
        return venues(job, "ITEMS", job["FIELD"] or gt.Categories.field, None, **options)
    options |= job.options("STOP_WORDS") | {"languages": typed_lists.entries(job["LANGUAGES"], ",; ") or None}
    return texts(job, "ITEMS", job["FIELD"] or gt.Text.field, None, **options)
