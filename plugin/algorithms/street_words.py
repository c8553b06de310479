"""The steps before a fit: pair items with streets, and count their words."""

from dataclasses import replace
from typing import Any

import geotopo_core as gt
from geotopo_core.defaults import photos, streets
from geotopo_core.defaults.spatial import MAX_LIMIT_M

from ..base import ON_REQUEST, RARE, Algorithm, Group, Job, form, typed_lists
from ..dialogs.streets import (
    AUTHOR_FIELD,
    CATEGORY_OPTIONS,
    PHOTO_RADIUS,
    STREET_FIELDS,
    STREETS,
    texts,
    venues,
)

ITEMS = form.Layer("ITEMS", "Items").help("Points, polygons, or a table with longitude and latitude.")


class AssignToStreets(Algorithm):
    TITLE = "Assign to streets"
    GROUP = Group.STEPS
    HELP = """
        Pairs each point or polygon with the streets near it.

        The result is a table with a row for each pair: item, street and distance. Distances are metres on
        the ground, whatever the layers' coordinate systems. A polygon is measured from its outline.

        Items and streets go by their feature ids, unless you choose id fields. Among streets that are equally
        near, 'Nearest street only' takes the first in the layer.
        """
    PARAMETERS = (
        STREETS,
        ITEMS,
        form.Number(
            "MAX_DISTANCE", "Distance limit in metres", streets.MAX_DISTANCE_M, maximum=MAX_LIMIT_M
        ).help("A street exactly this far away still counts."),
        form.Boolean("NEAREST", "Nearest street only").help(
            "Otherwise an item gets every street inside the limit."
        ),
        form.Field("STREET_ID", "Id field of the streets", "STREETS", optional=True).help(
            "Fills the field 'street'."
        ),
        form.Field("ITEM_ID", "Id field of the items", "ITEMS", optional=True).help(
            "Fills the field 'item'."
        ),
        form.OutputLayer("OUTPUT", "Pairs").help("The table of pairs."),
        form.OutputLayer("UNMATCHED", "Items without a street", form.ANY_GEOMETRY, **ON_REQUEST).help(
            "With their own fields, and the reason in gt_reason."
        ),
        form.OutputNumber("PAIR_COUNT", "Pairs"),
        form.OutputNumber("MATCHED_COUNT", "Items with a street"),
        form.OutputNumber("UNMATCHED_COUNT", "Items without a street"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        street_id, item_id = job["STREET_ID"], job["ITEM_ID"]
        streets = job.layer("STREETS", [street_id])
        items = job.layer("ITEMS", None if job.has("UNMATCHED") else [item_id])
        assignment = gt.assign_to_streets(
            streets, items, job["MAX_DISTANCE"], nearest=job["NEAREST"], progress=job.progress
        )
        table = assignment.table(
            items.column(item_id) if item_id else job.source("ITEMS").ids,
            streets.column(street_id) if street_id else job.source("STREETS").ids,
        )
        job.write("OUTPUT", table)
        if job.has("UNMATCHED"):
            job.write("UNMATCHED", assignment.unmatched())
        unmatched = len(assignment.unmatched_rows)
        return {
            "PAIR_COUNT": len(table),
            "MATCHED_COUNT": len(items) - unmatched,
            "UNMATCHED_COUNT": unmatched,
        }


class StreetWords(Algorithm):
    TITLE = "Street words"
    GROUP = Group.STEPS
    HELP = """
        Counts the words of one layer along each street, for 'Fit street types'.

        Run it once for each layer: texts, venues, trees, photos, or anything else with a place and a word.
        The log counts every item that could not be used.

        The table has a row for each word on each street, and a first row that holds the settings. Keep it
        whole, as a temporary layer, a GeoPackage or a CSV. It fits only the streets that it was made from.
        """
    PARAMETERS = (
        STREETS,
        STREET_FIELDS.help("Used here only to tell which streets are freeways, which receive no items."),
        ITEMS,
        form.Choice("KIND", "What the items hold", ["categories", "text", "photos"], "categories").help(
            "With 'categories' each whole value is one word. 'text' is split into words. 'photos' takes a "
            "layer from 'Describe photos'."
        ),
        form.Field("FIELD", "Category or text field", "ITEMS", optional=True).help("Not needed for photos."),
        replace(AUTHOR_FIELD, layer="ITEMS"),
        form.Number("MAX_DISTANCE", "Distance limit in metres", optional=True).help(
            f"Blank is {streets.MAX_DISTANCE_M:g} m, or {photos.MAX_DISTANCE_M:g} m for photos."
        ),
        form.Text("NAME", "Name", **RARE).help(
            "What the report and the weights call it. Blank is the layer's name."
        ),
        form.Number("WEIGHT", "Weight", 1.0, advanced=True).help(
            "How much it counts beside the other tables."
        ),
        form.Number("FALLBACK_DISTANCE", "Second distance limit in metres", **RARE).help(
            "In the method 'geotopo', an item with no street inside the limit goes to the nearest one within "
            f"this. Blank is {streets.FALLBACK_DISTANCE_M:g} m, or none for photos."
        ),
        form.Boolean("NEAREST", "Nearest street only", advanced=True).help(
            "Otherwise an item counts for every street inside the limit."
        ),
        form.Integer("MIN_STREETS", "Fewest streets that a word must occur on", minimum=1, **RARE).help(
            f"Rarer words are dropped. Blank is {streets.MIN_STREETS_PER_WORD} for text, and otherwise 1."
        ),
        form.List("LANGUAGES", "Languages of the texts, such as: en, fi", typed_lists.words, **RARE).help(
            "Whose stop words are dropped. Blank finds the languages from the texts."
        ),
        form.Text("STOP_WORDS", "More words to drop from the texts", **RARE).help("Such as the city's name."),
        form.Number("THRESHOLD", "Size at which a photo's value becomes a word", **RARE).help(
            f"Blank is {photos.INCEPTION_THRESHOLD:g} for Inception's vectors. For others, the size that "
            f"{photos.WORD_SHARE:.0%} of the values exceed."
        ),
        PHOTO_RADIUS,
        form.File("LOCATOR", "Photo locator whose network makes the words", form.MODEL_FILES, **RARE).help(
            "For photos: a 'ghbdbn' or 'flat' locator, which turns pixels and tags together into words."
        ),
        form.File("MODEL", "Model that the words are meant for", form.MODEL_FILES, **RARE).help(
            "For 'Apply street types': the words are then made as the model's own were."
        ),
        *CATEGORY_OPTIONS,
        form.OutputLayer("OUTPUT", "Street words").help("The table of words."),
        form.OutputNumber("WORD_COUNT", "Different words"),
        form.OutputNumber("USED_COUNT", "Items used"),
        form.OutputNumber("UNUSED_COUNT", "Items left out"),
    )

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
        return gt.NetworkWords(job["ITEMS"], job["LOCATOR"], **options)
    if job["KIND"] == "photos":
        return gt.Photos(job["ITEMS"], threshold=job["THRESHOLD"], **options)
    if job["KIND"] != "text":
        return venues(job, "ITEMS", job["FIELD"] or gt.Categories.field, None, **options)
    options |= job.options("STOP_WORDS", "LANGUAGES")
    return texts(job, "ITEMS", job["FIELD"] or gt.Text.field, None, **options)
