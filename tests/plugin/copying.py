"""An algorithm that copies its input, and stands for them all in tests of outputs."""

from dataclasses import replace

import numpy as np
from geotopo.plugin.base import Algorithm, Group, form
from qgis.core import (
    NULL,
    QgsVectorLayer,
)

from geotopo_core.errors import GeoTopoError
from geotopo_core.io.fields import merged_columns
from geotopo_core.render.style.streets import types_qml


class Copy(Algorithm):
    TITLE, GROUP, HELP, COMPILES = "Copy", Group.STEPS, "Copies.", False
    PARAMETERS = (
        form.Layer("INPUT", "Input"),
        form.Integer("COLUMNS", "Columns", 2, optional=True),
        form.Choice("END", "End", ["well", "failing", "cancelled", "lacking"], "well"),
        form.OutputLayer("OUTPUT", "Extended"),
        form.OutputLayer("PLAIN", "Plain", optional=True),
        form.REPORT,
    )

    def execute(self, job):
        layer = job.layer("INPUT")
        columns = {"gt_type": np.ones(len(layer), np.int32), "gt_share": np.full(len(layer), 0.5)}
        columns |= {f"gt_long_name_{n}": np.full(len(layer), n / 2) for n in range(job["COLUMNS"] or 0)}
        job.write(
            "OUTPUT", replace(layer, columns=merged_columns(layer.columns, columns)), qml=types_qml(["Shops"])
        )
        job.write("PLAIN", layer)
        if job.has("REPORT"):
            job.file("REPORT").write_text("new")
        if job["END"] == "failing":
            raise GeoTopoError("It failed.")
        if job["END"] == "cancelled":
            job.context.feedback().cancel()
        if job["END"] == "lacking":
            import no_such_library.part  # noqa: F401


def values(source, field):
    layer = source if isinstance(source, QgsVectorLayer) else QgsVectorLayer(str(source))
    return [None if feature[field] == NULL else feature[field] for feature in layer.getFeatures()]
