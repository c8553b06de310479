from typing import Any

from qgis.core import (
    QgsExpression,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterExpression,
    QgsProcessingUtils,
)

import geotopo_core as gt
from geotopo_core.defaults.answers import N_SIMILAR
from geotopo_core.errors import GeoTopoError, Option

from ...base import LINES, Algorithm, Group, Job, tr


class SimilarStreets(Algorithm):
    ID = "similarstreets"
    TITLE = "Similar streets"
    GROUP = Group.ANSWERS
    HELP = """
        Finds the streets that are most like those selected on the map.

        Streets are alike if they have the same mix of types, activity and traffic role, and if the same goes
        for the streets around them. On a street profile, venues, frontage and land count too.
        The centres of 'High streets' are compared by their mix of venues, size and density.

        The next block of the same street is often the most alike. Give a least distance to look elsewhere.
        """

    def define(self) -> None:
        self.add_typed(help="An output of 'Discover street types', with some streets selected.")
        self.add(
            QgsProcessingParameterExpression("EXPRESSION", parentLayerParameterName="STREETS"),
            "Streets to match, if not the selected ones",
            "An expression, such as: name = 'High Street'",
            optional=True,
        )
        self.add_integer(
            "N", "Number of streets", "The chosen ones are not among them.", N_SIMILAR, minimum=1
        )
        self.add_number(
            "MIN_DISTANCE",
            "Least distance, in metres",
            "Streets closer than this to a chosen one are left out.",
            0,
        )
        self.add_output_layer(
            "OUTPUT", "Similar streets", "With their fields, gt_similarity from 0 to 1, and gt_rank.", LINES
        )

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: object
    ) -> bool:
        # This step runs on the main thread, the only one that may ask a layer for its selection.
        layer = self._loaded(parameters.get("STREETS"), context)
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

    def _loaded(self, value: Any, context: QgsProcessingContext) -> Any:
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source.staticValue()
        return (
            QgsProcessingUtils.mapLayerFromString(value, context, False) if isinstance(value, str) else value
        )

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
