"""Find streets by a phrase, by likeness or as corridors, and measure them."""

from dataclasses import replace
from typing import Any

from qgis.core import (
    QgsExpression,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
)

import geotopo_core as gt
from geotopo_core.defaults import answers as defaults
from geotopo_core.defaults.streets import USES
from geotopo_core.errors import GeoTopoError, Option

from ..base import LINES, Algorithm, Group, Job, form, tr
from ..dialogs.streets import PREFERABLY_TYPED, STREETS, TEXTS, TYPED, VENUES_AND_FRONTAGE, WORDS, data_layers


class FindStreets(Algorithm):
    TITLE = "Find streets by a phrase"
    GROUP = Group.ANSWERS
    HELP = """
        Ranks the streets where a subject stands out, such as bookshops, Thai food or going out.

        Give the streets with their venues or texts, or an OpenStreetMap extract alone. The phrase may also
        name measured qualities: quiet, busy, leafy, waterside, high-rise, low-rise, narrow or wide.

        The log says which words the phrase was taken to mean, and the field gt_why gives each street's
        evidence. With too little evidence, no street is returned.
        """
    PARAMETERS = (
        form.Text("PHRASE", "Phrase, such as: antiques").help(
            "A subject, qualities such as 'quiet leafy', or both."
        ),
        replace(STREETS, optional=True),
        form.File("EXTRACT", "Or an OpenStreetMap extract", form.OSM_FILES, optional=True).help(
            "It brings its own streets, places, buildings and land, and is used in place of the streets."
        ),
        *VENUES_AND_FRONTAGE,
        *TEXTS,
        replace(WORDS, advanced=True),
        form.OutputLayer("OUTPUT", "Found streets", LINES).help("With their rank, score and evidence."),
        form.OutputNumber("MATCH_COUNT", "Number of street segments found"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        if not (job["EXTRACT"] or job.has("STREETS")):
            raise GeoTopoError(tr("Give the streets, or an OpenStreetMap extract."))
        reading, searching = job.progress.stages("Reading the streets", "Searching")
        streets = gt.read_osm(job["EXTRACT"], progress=reading) if job["EXTRACT"] else job["STREETS"]
        found = gt.find_streets(job["PHRASE"], streets, data_layers(job), progress=searching)
        job.write("OUTPUT", found)
        return {"MATCH_COUNT": len(found)}


class SimilarStreets(Algorithm):
    TITLE = "Similar streets"
    GROUP = Group.ANSWERS
    HELP = """
        Finds the streets that are most like those selected on the map.

        Streets are alike if they have the same mix of types, activity and traffic role, and if the same goes
        for the streets around them. On a street profile, venues, frontage and land count too.
        The centres of 'High streets' are compared by their mix of venues, size and density.

        The next block of the same street is often the most alike. Give a least distance to look elsewhere.
        """
    PARAMETERS = (
        TYPED.help("An output of 'Discover street types', with some streets selected."),
        form.Expression(
            "EXPRESSION", "Streets to match, if not the selected ones", "STREETS", optional=True
        ).help("An expression, such as: name = 'High Street'"),
        form.Integer("N", "Number of streets", defaults.N_SIMILAR, minimum=1).help(
            "The chosen ones are not among them."
        ),
        form.Number("MIN_DISTANCE", "Least distance, in metres", 0).help(
            "Streets closer than this to a chosen one are left out."
        ),
        form.OutputLayer("OUTPUT", "Similar streets", LINES).help(
            "With their fields, gt_similarity from 0 to 1, and gt_rank."
        ),
    )

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: object
    ) -> bool:
        # This step runs on the main thread, the only one that may ask a layer for its selection.
        layer = parameters.get("STREETS")
        if isinstance(layer, QgsProcessingFeatureSourceDefinition):
            layer = layer.source.staticValue()
        if isinstance(layer, str):
            layer = QgsProcessingUtils.mapLayerFromString(layer, context, False)
        self._selected = layer.selectedFeatureIds() if layer else []
        return True

    def processAlgorithm(self, parameters: dict[str, Any], *arguments: Any) -> dict[str, Any]:
        # "Selected features only" must not narrow the search down to the chosen streets themselves.
        given = not parameters.get("EXPRESSION") and parameters.get("STREETS")
        if isinstance(given, QgsProcessingFeatureSourceDefinition) and given.selectedFeaturesOnly:
            parameters = {
                **parameters,
                "STREETS": QgsProcessingFeatureSourceDefinition(given.source.staticValue()),
            }
        return super().processAlgorithm(parameters, *arguments)

    def execute(self, job: Job) -> None:
        import numpy as np

        ids = self._matching(job) if job["EXPRESSION"] else self._selected
        if not ids:
            raise GeoTopoError(
                tr("No street is chosen. Select some on the map, or give an expression that fits some.")
            )
        streets, options = job["STREETS"], job.options("N", "MIN_DISTANCE")
        chosen = np.isin(job.source("STREETS").ids, ids)
        job.write("OUTPUT", gt.similar_streets(streets, chosen, **options, progress=job.progress))

    def _matching(self, job: Job) -> list[int]:
        source = self.parameterAsSource(job.parameters, "STREETS", job.context)
        if source is None:
            raise GeoTopoError(self.invalidSourceError(job.parameters, "STREETS"))
        expression = QgsExpression(job["EXPRESSION"])
        context = self.createExpressionContext(job.parameters, job.context, source)
        context.setFields(source.fields())
        if expression.hasParserError() or not expression.prepare(context):
            error = expression.parserErrorString() or expression.evalErrorString()
            raise GeoTopoError(
                Option("EXPRESSION"), tr(" cannot be read: {error}").format(error=error.strip())
            )
        request = QgsFeatureRequest(expression, context)
        return [
            feature.id()
            for feature in source.getFeatures(request, source.Flag.FlagSkipGeometryValidityChecks)
        ]


class StreetCorridors(Algorithm):
    TITLE = "Corridors"
    GROUP = Group.ANSWERS
    HELP = """
        Lists the continuous stretches of one use along one street, such as high streets.

        Each has its street's name, the cross streets at its ends, its length and its venues. The one with
        most venues comes first. On a street profile, the venues are also counted by group.

        Parts of one name are one street. Without names, a street is what carries straight on.
        """
    PARAMETERS = (
        TYPED,
        form.Choices("USES", "Uses", USES, optional=True).help(
            "Left blank, all but homes and through roads. 'shopping' alone gives the high streets."
        ),
        form.Number("MIN_LENGTH", "Least length, in metres", defaults.SHORTEST_CORRIDOR_M).help(
            "Shorter ones are left out."
        ),
        form.Number("MAX_GAP", "Longest gap, in metres", defaults.CORRIDOR_GAP_M).help(
            "So much of something else does not end a corridor."
        ),
        form.OutputLayer("OUTPUT", "Corridors", LINES).help("A line for each corridor."),
        form.OutputNumber("CORRIDOR_COUNT", "Number of corridors"),
    )

    def execute(self, job: Job) -> dict[str, int]:
        found = gt.corridors(
            job["STREETS"], **job.options("USES", "MIN_LENGTH", "MAX_GAP"), progress=job.progress
        )
        job.write("OUTPUT", found)
        return {"CORRIDOR_COUNT": len(found)}


class StreetProfile(Algorithm):
    TITLE = "Street profile"
    GROUP = Group.ANSWERS
    HELP = """
        Measures each street: its venues by group, its frontage, width and height, and the land beside it.

        Give any of venues, buildings and land. Buildings count up to 45 m from the centreline, and a side
        without one counts as that wide.

        The profile of typed streets keeps their types, and gives the other questions more to go by.
        """
    PARAMETERS = (
        PREFERABLY_TYPED,
        *VENUES_AND_FRONTAGE,
        form.OutputLayer("OUTPUT", "Street profile", LINES).help(
            "Every street with its fields and measures."
        ),
    )

    def execute(self, job: Job) -> None:
        job.write("OUTPUT", gt.street_profile(job["STREETS"], data_layers(job), progress=job.progress))
