"""The settings and the outputs of the dialogs that fit street types, with the code that uses them."""

from typing import Any

import geotopo_core as gt
from geotopo_core.defaults import streets as defaults

from ..base import LINES, ON_REQUEST, RARE, Job, form, tr, typed_lists

THREADS = form.Integer("THREADS", "Threads", minimum=1, maximum=1024, keyword="n_jobs", **RARE).help(
    "Blank uses all cores. The result is the same with any number."
)
FIT_OPTIONS = (
    form.Integer(
        "N_TYPES",
        "Number of types (clear it to have it chosen)",
        defaults.N_TYPES,
        minimum=2,
        maximum=defaults.MAX_TYPES,
        optional=True,
    ).help("Left blank, the method 'geotopo' chooses it, and the report shows why."),
    form.Choice("METHOD", "Method", defaults.METHODS, defaults.METHOD, advanced=True).help(
        "'geotopo' says what each street is for, and suits planning. 'wmlda' is the weighted multi-modal "
        "topic model of the street paper, and 'clda' and '3dlda' are its baselines."
    ),
    form.List("WEIGHTS", "Weights, such as: texts=1, venues=2", typed_lists.weights, **RARE).help(
        "How much each layer or street field counts, by its name. Bare numbers go in the order texts, "
        "venues, photos, tables, street fields. The rest weigh 1."
    ),
    form.List(
        "SEED_WORDS",
        "Types to look for, such as: Nightlife: bar, pub; Schools: school",
        typed_lists.named_lists,
        **RARE,
    ).help("Each name, followed by words or categories from your data, becomes one of the types."),
    form.Field(
        "EXAMPLE_FIELD", "Street field that names the type of a few example streets", "STREETS", **RARE
    ).help("Each name in it becomes one of the types. Leave the field empty on all other streets."),
    form.Boolean(
        "PAPER_FILTER",
        "Type only streets with three words in every layer",
        advanced=True,
        keyword="min_words",
    ).help("The street paper's filter. It leaves most of a city untyped."),
    form.seed(defaults.SEED),
    form.Integer("N_ITER", "Sweeps (not for 'geotopo')", defaults.N_ITER, minimum=1, advanced=True).help(
        "How often the paper's methods resample every word."
    ),
    form.Number(
        "ALPHA", "Alpha (not for 'geotopo')", defaults.ALPHA, minimum=1e-6, decimals=6, advanced=True
    ).help("The prior on a street's shares. Higher gives more mixed streets."),
    form.Number(
        "BETA", "Beta (not for 'geotopo')", defaults.BETA, minimum=1e-6, decimals=6, advanced=True
    ).help("The prior on a type's words. Higher gives types with more words."),
    THREADS,
)
CAPTIONS = (
    form.Text("TITLE", "Title of the report", optional=True).help("Blank names the place."),
    form.Text("CREDIT", "Credit for the data", **RARE).help(
        "Blank credits OpenStreetMap where that is due, and otherwise nobody."
    ),
)
TYPED_OUTPUTS = (
    form.Layer("CORRECTIONS", "Corrections", optional=True).help(
        "A layer of street types that you edited, or lines or points with a use in gt_use or a type's name "
        "in gt_name. They always hold, and the model keeps them."
    ),
    *CAPTIONS,
    form.OutputLayer("OUTPUT", "Street types", LINES).help(
        "Every street with its own fields, its type, use, activity and movement, the reason, and one share "
        "per type."
    ),
    form.OutputLayer("PIECES", "Street types, piece by piece", LINES, **ON_REQUEST).help(
        "For streets that are drawn whole: each is cut at its junctions, and each piece has its own type."
    ),
    form.OutputLayer("CATEGORIES", "Table of categories", **ON_REQUEST).help(
        "Each category of the venues with its count, its group and the rule that gave the group."
    ),
    form.OutputLayer("THEMES", "Street themes", LINES, optional=True).help(
        "The same streets, coloured by what they are known for."
    ),
    form.OutputFile("MODEL", "Model", form.MODEL_FILES, optional=True).help(
        "Save it to give other years or cities the same types, with 'Apply street types'."
    ),
    form.REPORT.help("One page that explains each type."),
    form.OutputNumber("TYPE_COUNT", "Number of types"),
    form.OutputNumber("TYPED_COUNT", "Streets with a type"),
    form.OutputNumber("UNTYPED_COUNT", "Streets without a type"),
)


def fit_options(job: Job, streets: "gt.Layer") -> dict[str, Any]:
    """The `FIT_OPTIONS` as the library's arguments, checked before any long step."""
    # Streets that the job makes itself have no fields to choose from.
    examples, fields = (job["EXAMPLE_FIELD"], job["STREET_FIELDS"]) if job.has("STREETS") else (None, [])
    guides = gt.guides_from(streets, examples, job["SEED_WORDS"])
    options = {"guides": guides, "n_types": job["N_TYPES"], "method": job["METHOD"], **common_options(job)}
    gt.Options(**options)
    return options | {"street_fields": fields, **job.options("CORRECTIONS", "WEIGHTS")}


def common_options(job: Job) -> dict[str, Any]:
    """The settings that hold for one fit as for many."""
    min_words = defaults.PAPER_MIN_WORDS if job["PAPER_FILTER"] else 0
    return {"min_words": min_words, **job.options("SEED", "THREADS", "N_ITER", "ALPHA", "BETA")}


def write_typed(job: Job, result: "gt.Result", model: str = "MODEL") -> dict[str, int]:
    """Write the `TYPED_OUTPUTS`. `model` is the name of the model's output."""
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
    if job.has(model):
        result.model.save(job.file(model))
    job.write_report(result, **job.options("TITLE", "CREDIT"))
    typed = int((result.types > 0).sum())
    return {"TYPE_COUNT": len(result.names), "TYPED_COUNT": typed, "UNTYPED_COUNT": len(result.types) - typed}
