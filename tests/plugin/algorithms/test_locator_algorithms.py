import re
from pathlib import Path

import pytest
from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsGeometry,
    QgsProcessingException,
    QgsVectorLayer,
    edit,
)
from qgis.PyQt.QtCore import QUrl

from tests.photo_album import album, write_album, write_folder

TEMPORARY = "TEMPORARY_OUTPUT"


@pytest.fixture
def table(tmp_path):
    return write_album(tmp_path / "photos.csv", album(140), hidden=20)


def test_train_then_locate(run, table, tmp_path):
    trained = run("trainlocator", PHOTOS=table, MODEL=tmp_path / "photos.geotopo", REGIONS=TEMPORARY)
    assert trained["PHOTO_COUNT"] == 120 == next(trained["REGIONS"].getFeatures())["gt_photos"]
    found = run("locatephotos", MODEL=trained["MODEL"], PHOTOS=table, RADII=TEMPORARY, ALTERNATIVES=TEMPORARY)
    photos = list(found["OUTPUT"].getFeatures())
    assert [photo["gt_basis"] for photo in photos] == ["own location"] * 120 + ["tags"] * 20
    assert found["LOCATED_COUNT"] == found["RADII"].featureCount() == 20
    for circle in found["RADII"].getFeatures():
        assert circle.geometry().contains(photos[circle["gt_row"] - 1].geometry())
    assert {place["gt_rank"] for place in found["ALTERNATIVES"].getFeatures()} == {1, 2, 3}
    assert "Photos with their own location: 120." in run.log


def test_evaluate(run, table, tmp_path):
    found = run(
        "evaluatelocator",
        PHOTOS=table,
        METHODS=["geotopo", "lmss", "gvr"],
        N_FOLDS=2,
        LINES=TEMPORARY,
        REPORT=tmp_path / "report.html",
    )
    assert [row["method"] for row in found["OUTPUT"].getFeatures()] == ["geotopo", "lmss"]
    assert found["LINES"].featureCount() == 120 and found["MEDIAN_ERROR_KM"] < 0.5
    assert "GVR was skipped" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"METHOD": "lmss", "REGIONS": TEMPORARY}, "'Regions' is no output"),
        ({"TAG_FIELDS": "keywords"}, "no field 'keywords'"),
        ({"PHOTOS": None}, "either a folder"),
    ],
)
def test_mistakes_are_named_and_write_nothing(run, table, tmp_path, parameters, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        run("trainlocator", **{"PHOTOS": table, "MODEL": tmp_path / "photos.geotopo", **parameters})
    assert not (tmp_path / "photos.geotopo").exists()


def test_a_folder_is_located_corrected_and_exported(run, tmp_path):
    folder = write_folder(tmp_path / "100% of photos #1")
    run("locatephotos", FOLDER=folder, OUTPUT=tmp_path / "located.gpkg")
    layer = QgsVectorLayer(str(tmp_path / "located.gpkg"))
    with edit(layer):
        layer.changeGeometry(5, QgsGeometry.fromWkt("POINT(10 50)"))
        layer.changeAttributeValue(4, layer.fields().indexOf("gt_confirmed"), True)

    context = QgsExpressionContext(QgsExpressionContextUtils.globalProjectLayerScopes(layer))
    classes = []
    for photo in layer.getFeatures():
        context.setFeature(photo)
        classes.append(QgsExpression(layer.renderer().classAttribute()).evaluate(context))
    assert classes == ["own location", "within 100 m", "own location", "confirmed", "confirmed"]
    tip = QgsExpression.replaceExpressionText(layer.mapTipTemplate(), context)
    assert Path(QUrl(re.search('src="(.*?)"', tip)[1]).toLocalFile()).samefile(folder / "4 lost.jpg")
    (action,) = layer.actions().actions()
    assert QgsExpression.replaceExpressionText(action.command(), context) == str(folder / "4 lost.jpg")

    assert run("exportlocations", PHOTOS=layer, MAX_RADIUS=0)["WRITTEN_COUNT"] == 2
    assert run("exportlocations", PHOTOS=layer)["WRITTEN_COUNT"] == 3
    assert run("locatephotos", FOLDER=folder)["LOCATED_COUNT"] == 1
