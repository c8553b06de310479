"""The parts that the street algorithms' dialogs have in common, each with the code that reads it."""

from functools import partial
from typing import Any

import geotopo_core as gt
from geotopo_core.defaults import streets as defaults
from geotopo_core.defaults.streets import MAX_RADIUS_M
from geotopo_core.defaults.themes import AUTHOR_FIELDS
from geotopo_core.defaults.venues import GROUPS, VENUE_FIELDS
from geotopo_core.progress import Progress

from ..base import LINES, MODEL_FILES, ON_REQUEST, POLYGONS, RARE, Algorithm, Job, tr
from . import typed_lists

ITEM_LAYERS = ("TEXT", "VENUES", "PHOTOS")


class StreetAlgorithm(Algorithm):
    def add_streets(self, fields_help: str = "") -> None:
        self.add_layer("STREETS", "Streets", "Centrelines, in any coordinate system.", LINES)
        self.suggest("STREETS", "road_class", "osm_ids")
        if fields_help:
            self.add_field(
                "STREET_FIELDS",
                "Street fields, such as the road class",
                fields_help,
                "STREETS",
                multiple=True,
                optional=True,
            )

    def add_item_layers(self, *, usual_fields: bool = True) -> None:
        """Without `usual_fields`, a blank field is the one that a saved model was made from."""
        self.add_venues_and_buildings(usual_fields)
        self.add_texts(usual_fields)
        self.add_layer(
            "PHOTOS",
            "Photos",
            "Street photos as a layer from 'Describe photos' or 'Locate photos'.",
            optional=True,
        )
        self.add_photo_radius()

    def add_venues_and_buildings(self, usual_fields: bool = True) -> None:
        self.add_layer(
            "VENUES",
            "Venues",
            "Shops, schools, offices or other places, each with a category. Points, polygons, or a table "
            "with longitude and latitude.",
            optional=True,
        )
        self.add_field(
            "VENUE_FIELD",
            "Category field of the venues",
            "Tags, the categories of Overture, Foursquare or Yelp, a register's codes or titles (NAICS, "
            "NACE, ISIC, SIC), or everyday names in most languages.",
            "VENUES",
            default="category" if usual_fields else None,
            optional=True,
        )
        self.suggest("VENUES", "category", "osm_tag")
        self.add_category_options()
        self.add_frontage_layers()

    def add_category_options(self) -> None:
        self.add_layer(
            "GROUPS",
            "Table that puts your own categories into groups",
            "With the fields 'category' and 'group', such as an earlier run's table of categories. The "
            f"groups are {', '.join(GROUPS)}, and 'no venue'.",
            **RARE,
        )
        self.add_choice(
            "HOLDS_VENUES",
            "Whether the layer of venues really holds venues",
            "Choose 'no' for trees or the like. Left blank, its categories and its name decide.",
            ("yes", "no"),
            **RARE,
        )

    def add_texts(self, usual_fields: bool = True) -> None:
        self.add_layer(
            "TEXT",
            "Texts",
            "Posts, reviews or listings in any language. Points, or a table with longitude and latitude.",
            optional=True,
        )
        self.add_field(
            "TEXT_FIELD",
            "Text field",
            "Links, handles and stop words are dropped.",
            "TEXT",
            default="text" if usual_fields else None,
            optional=True,
        )
        self.add_author_field("TEXT")

    def add_frontage_layers(self) -> None:
        self.add_layer(
            "BUILDINGS",
            "Buildings",
            "Outlines. They tell homes from industry and offices.",
            POLYGONS,
            optional=True,
        )
        self.add_field(
            "HEIGHT_FIELD",
            "Height field of the buildings",
            "Left blank, a field such as 'height' or 'levels' is found.",
            "BUILDINGS",
            **RARE,
        )
        self.add_choice(
            "HEIGHT_UNIT",
            "Unit of the heights",
            "Left blank, it is metres, unless the field's name or its values show feet.",
            ("m", "ft"),
            **RARE,
        )
        self.add_layer(
            "LAND", "Land use", "Parks, water, industry, campuses and the like.", POLYGONS, optional=True
        )
        self.add_field(
            "LAND_FIELD",
            "Land use field",
            "OpenStreetMap's or English words, Urban Atlas or CORINE. Left blank, a usual field is found.",
            "LAND",
            **RARE,
        )
        self.suggest("BUILDINGS", "building", "osm_id")
        self.suggest("LAND", "landuse", "osm_id")

    def suggest(self, name: str, *fields: str) -> None:
        """Open the dialog on the project's newest layer that has these fields, as an extract's layers do."""
        self.suggest_layer(name, {*fields}, {"gt_type"})

    def add_photo_radius(self) -> None:
        self.add_number(
            "MAX_RADIUS",
            "Largest radius of a located photo, in metres",
            "A photo from 'Locate photos' is shared among the streets inside its radius, or left out if the "
            "radius is larger than this.",
            MAX_RADIUS_M,
            advanced=True,
        )

    def add_author_field(self, layer: str) -> None:
        self.add_field(
            "AUTHOR_FIELD",
            "Author field of the texts",
            "One author then makes no type or theme. Left blank, a field such as 'user_id' is found.",
            layer,
            optional=True,
        )

    def add_word_tables(self, **flags: bool) -> None:
        self.add_layers(
            "WORDS",
            "Tables of street words",
            "Any number of tables that 'Street words' made from the same streets.",
            optional=True,
            **flags,
        )

    def add_fit_options(self) -> None:
        self.add_integer(
            "N_TYPES",
            "Number of types (clear it to have it chosen)",
            "Left blank, the method 'geotopo' chooses it, and the report shows why.",
            defaults.N_TYPES,
            minimum=2,
            maximum=defaults.MAX_TYPES,
            optional=True,
        )
        self.add_choice(
            "METHOD",
            "Method",
            "'geotopo' says what each street is for, and suits planning. 'wmlda' is the "
            "weighted multi-modal topic model of the street paper, and 'clda' and '3dlda' are its baselines.",
            defaults.METHODS,
            defaults.METHOD,
            advanced=True,
        )
        self.add_list(
            "WEIGHTS",
            "Weights, such as: texts=1, venues=2",
            "How much each layer or street field counts, by its name. Bare numbers go in the order texts, "
            "venues, photos, tables, street fields. The rest weigh 1.",
            typed_lists.weights,
            **RARE,
        )
        self.add_text(
            "SEED_WORDS",
            "Types to look for, such as: Nightlife: bar, pub; Schools: school",
            "Each name, followed by words or categories from your data, becomes one of the types.",
            **RARE,
        )
        if self.parameterDefinition("STREETS"):
            self.add_field(
                "EXAMPLE_FIELD",
                "Street field that names the type of a few example streets",
                "Each name in it becomes one of the types. Leave the field empty on all other streets.",
                "STREETS",
                **RARE,
            )
        self.add_boolean(
            "PAPER_FILTER",
            "Type only streets with three words in every layer",
            "The street paper's filter. It leaves most of a city untyped.",
            advanced=True,
        )
        self.add_seed(defaults.SEED)
        self.add_integer(
            "N_ITER",
            "Sweeps (not for 'geotopo')",
            "How often the paper's methods resample every word.",
            defaults.N_ITER,
            minimum=1,
            advanced=True,
        )
        self.add_number(
            "ALPHA",
            "Alpha (not for 'geotopo')",
            "The prior on a street's shares. Higher gives more mixed streets.",
            defaults.ALPHA,
            minimum=1e-6,
            decimals=6,
            advanced=True,
        )
        self.add_number(
            "BETA",
            "Beta (not for 'geotopo')",
            "The prior on a type's words. Higher gives types with more words.",
            defaults.BETA,
            minimum=1e-6,
            decimals=6,
            advanced=True,
        )
        self.add_threads()

    def add_threads(self) -> None:
        self.add_integer(
            "THREADS",
            "Threads",
            "Blank uses all cores. The result is the same with any number.",
            minimum=1,
            maximum=1024,
            **RARE,
        )

    def add_captions(self) -> None:
        self.add_text("TITLE", "Title of the report", "Blank names the place.", optional=True)
        self.add_text(
            "CREDIT",
            "Credit for the data",
            "Blank credits OpenStreetMap where that is due, and otherwise nobody.",
            **RARE,
        )

    def add_typed_outputs(self, *, model: bool) -> None:
        self.add_layer(
            "CORRECTIONS",
            "Corrections",
            "A layer of street types that you edited, or lines or points with a use in gt_use or a type's "
            "name in gt_name. They always hold, and the model keeps them.",
            optional=True,
        )
        self.add_captions()
        self.add_output_layer(
            "OUTPUT",
            "Street types",
            "Every street with its own fields, its type, use, activity and movement, the reason, and one "
            "share per type.",
            LINES,
        )
        self.add_output_layer(
            "PIECES",
            "Street types, piece by piece",
            "For streets that are drawn whole: each is cut at its junctions, and each piece has its own "
            "type.",
            LINES,
            **ON_REQUEST,
        )
        self.add_output_layer(
            "CATEGORIES",
            "Table of categories",
            "Each category of the venues with its count, its group and the rule that gave the group.",
            **ON_REQUEST,
        )
        self.add_output_layer(
            "THEMES",
            "Street themes",
            "The same streets, coloured by what they are known for.",
            LINES,
            optional=True,
        )
        if model:
            self.add_output_file(
                "MODEL",
                "Model",
                "Save it to give other years or cities the same types, with 'Apply street types'.",
                MODEL_FILES,
                optional=True,
            )
        self.add_report("One page that explains each type.")
        self.add_output_number("TYPE_COUNT", "Number of types")
        self.add_output_number("TYPED_COUNT", "Streets with a type")
        self.add_output_number("UNTYPED_COUNT", "Streets without a type")


def data_layers(job: Job) -> list[Any]:
    """The layers that describe the streets, as functions that the library calls when it needs each."""
    items = [partial(_item_modality, job, name) for name in ITEM_LAYERS if job.has(name)]
    tables = [gt.StreetWords.from_layer(table) for table in job.layers("WORDS")]
    polygons = [partial(_polygons, job, name) for name in ("BUILDINGS", "LAND") if job.has(name)]
    return items + tables + polygons


def _polygons(job: Job, name: str, progress: Progress) -> Any:
    layer = job.layer(name, progress=progress)
    if name == "LAND":
        return gt.Land(layer, job["LAND_FIELD"])
    return gt.Buildings(layer, job["HEIGHT_FIELD"], unit=job["HEIGHT_UNIT"])


def texts(job: Job, items: str, field: str | None, progress: Progress | None, **options: Any) -> "gt.Text":
    """Read a layer of texts. With a blank `field`, all fields are read, since a saved model may name any."""
    author = job["AUTHOR_FIELD"]
    layer = job.layer(items, field and [field, author or AUTHOR_FIELDS], progress=progress)
    return gt.Text(layer, field or gt.Text.field, author=author, **options)


def venues(
    job: Job, items: str, field: str | None, progress: Progress | None, **options: Any
) -> "gt.Categories":
    """Read a layer of venues, with what `add_category_options` declared."""
    layer = job.layer(items, field and [field, VENUE_FIELDS], progress=progress)
    options |= {"groups": job["GROUPS"], "venues": {"yes": True, "no": False}.get(job["HOLDS_VENUES"])}
    return gt.Categories(layer, field or gt.Categories.field, **options)


def _item_modality(job: Job, name: str, progress: Progress) -> Any:
    radius = job["MAX_RADIUS"] if job.algorithm.parameterDefinition("MAX_RADIUS") else MAX_RADIUS_M
    if name == "TEXT":
        return texts(job, name, job["TEXT_FIELD"], progress, max_radius=radius)
    if name == "VENUES":
        return venues(job, name, job["VENUE_FIELD"], progress, max_radius=radius)
    source = job.source(name)
    # Given the path, the library streams the vectors, which are too large to read at once.
    if source.is_plain_file() and source.address.path.lower().endswith(".gpkg"):
        path = f"{source.address.path}|layername={source.address.layername or ''}"
        return gt.Photos(path, name=source.name, crs=source.address.crs, max_radius=radius)
    return gt.Photos(job.layer(name, progress=progress), max_radius=radius)


def fit_options(job: Job, streets: "gt.Layer") -> dict[str, Any]:
    """What `add_fit_options` declared, checked before any long step."""
    # Streets that the job makes itself have no fields to choose from.
    examples, fields = (job["EXAMPLE_FIELD"], job["STREET_FIELDS"]) if job.has("STREETS") else (None, [])
    guides = gt.guides_from(streets, examples, typed_lists.seed_words(job["SEED_WORDS"]))
    options = {"guides": guides, "n_types": job["N_TYPES"], "method": job["METHOD"], **common_options(job)}
    gt.Options(**options)
    return options | {"street_fields": fields, **job.options("CORRECTIONS", "WEIGHTS")}


def common_options(job: Job) -> dict[str, Any]:
    """The settings that hold for one fit as for many."""
    min_words = defaults.PAPER_MIN_WORDS if job["PAPER_FILTER"] else 0
    return {"min_words": min_words, **job.options("SEED", "THREADS", "N_ITER", "ALPHA", "BETA")}


def write_typed(job: Job, result: "gt.Result") -> dict[str, int]:
    """Write what `add_typed_outputs` declared."""
    progress = job.progress
    if any(words.weight != 1 for words in result.words):
        listed = ", ".join(f"{words.name}={words.weight:g}" for words in result.words)
        progress.log(tr("Weights: {weights}.").format(weights=listed))
    for number, (name, share) in enumerate(zip(result.names, result.length_shares, strict=True), 1):
        progress.log(f"{number}. {name} ({share:.0%})")
    job.write("OUTPUT", result.layer(), qml=result.style())
    if job.has("THEMES"):
        # The paper's methods find no themes, but an earlier run's file must not stay behind.
        show = "themes" if "gt_theme" in result.layer().columns else "types"
        job.write("THEMES", result.layer(), qml=result.style(show=show))
    if job.has("PIECES"):
        pieces = result.pieces
        job.write("PIECES", pieces.layer(), qml=pieces.style())
    if job.has("CATEGORIES"):
        job.write("CATEGORIES", gt.category_table(result))
    if job.has("MODEL"):
        result.model.save(job.file("MODEL"))
    job.write_report(result, **job.options("TITLE", "CREDIT"))
    typed = int((result.types > 0).sum())
    return {"TYPE_COUNT": len(result.names), "TYPED_COUNT": typed, "UNTYPED_COUNT": len(result.types) - typed}
