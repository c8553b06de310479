"""Find street types in the user's layers, or apply a saved model to them."""

from dataclasses import replace

import geotopo_core as gt

from ..base import ON_REQUEST, Algorithm, Group, Job, form
from ..dialogs.fitting import FIT_OPTIONS, THREADS, TYPED_OUTPUTS, fit_options, write_typed
from ..dialogs.streets import ALL_DATA, FRONTAGE, STREET_FIELDS, STREETS, WORDS, data_layers


class DiscoverStreetTypes(Algorithm):
    TITLE = "Discover street types"
    GROUP = Group.STREETS
    HELP = """
        Finds what kinds of streets a city has and what each is for, from the venues, buildings, land, texts
        and photos along them.

        Give the streets and whatever you have of the rest. Venues, buildings and land together give the best
        map. If you have no data yet, run 'Street types from OpenStreetMap' instead.

        The colour shows each street's main type, and the width how many venues it has. The field gt_why says
        what lines the street. The log counts every item that could not be used, and the report explains each
        type.

        An item counts for the streets within 20 m of it, and a photo for those within 10 m. For other
        distances, or for more layers, make tables with 'Street words' and give them among the advanced
        parameters.
        """
    PARAMETERS: tuple[form.Parameter, ...] = (
        STREETS,
        STREET_FIELDS.help(
            "Each describes the street itself, such as a traffic count. A road class with a usual name is "
            "found without being chosen."
        ),
        *ALL_DATA,
        replace(WORDS, advanced=True),
        *FIT_OPTIONS,
        *TYPED_OUTPUTS,
    )

    def execute(self, job: Job) -> dict[str, int]:
        streets = job["STREETS"]
        result = gt.discover(streets, data_layers(job), progress=job.progress, **fit_options(job, streets))
        return write_typed(job, result)


class FitStreetTypes(DiscoverStreetTypes):
    TITLE = "Fit street types"
    GROUP = Group.STEPS
    HELP = """
        Finds street types in tables from 'Street words'.

        The tables are made once, so this is the quick way to try several numbers of types, weights or
        seeds. With the same layers in the same order, it gives the same result as 'Discover street types'.

        The streets must be those that the tables were made from, with the same selection and order.
        """
    PARAMETERS = (STREETS, STREET_FIELDS, WORDS, *FRONTAGE, *FIT_OPTIONS, *TYPED_OUTPUTS)


class ApplyStreetTypes(Algorithm):
    TITLE = "Apply street types"
    GROUP = Group.STREETS
    HELP = """
        Types new streets or new data with a saved model.

        The types keep their numbers, names and colours, so that two years or two cities can be compared.

        Give the same kinds of layers that the model was made from. Each is read with the model's distances
        and, unless you choose one, from the model's field. If a layer is left out, the types rest
        on the others, and the log says so.
        """
    PARAMETERS = (
        form.File("MODEL", "Model", form.MODEL_FILES).help(
            "A model saved by 'Discover street types' or 'Fit street types'."
        ),
        STREETS,
        STREET_FIELDS.help("Needed only where the fields are not called what the model's were."),
        # A blank field is the one that the model was made from.
        *(replace(each, default=None) if isinstance(each, form.Field) else each for each in ALL_DATA),
        replace(WORDS, advanced=True),
        form.Boolean("MATCH_DENSITY", "Match the model's densities", advanced=True).help(
            "For venues or texts that were collected less fully than the model's. Leave it off to compare "
            "two years."
        ),
        THREADS,
        *form.without(TYPED_OUTPUTS, "MODEL"),
        form.OutputFile("CORRECTED_MODEL", "Corrected model", form.MODEL_FILES, **ON_REQUEST).help(
            "The model with the new corrections."
        ),
    )

    def execute(self, job: Job) -> dict[str, int]:
        options = job.options("STREET_FIELDS", "MATCH_DENSITY", "CORRECTIONS", "THREADS")
        result = gt.apply_street_types(
            job["MODEL"], job["STREETS"], data_layers(job), **options, progress=job.progress
        )
        return write_typed(job, result, "CORRECTED_MODEL")
