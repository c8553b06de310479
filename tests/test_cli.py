import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from PIL import Image

import geotopo_core as gt
from geotopo_core.cli import main
from geotopo_core.data import TOWN
from geotopo_core.street_types import discover


def test_the_demo_writes_four_files_that_agree(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    folder, printed = tmp_path / "demo-output", capsys.readouterr()
    files = ["map.png", "model.geotopo", "report.html", "street_types.gpkg"]
    assert sorted(file.name for file in folder.iterdir()) == files
    assert all(file in printed.out for file in files)
    assert "OpenStreetMap contributors" in printed.out

    streets, names = gt.read_layer(folder / "street_types.gpkg"), gt.load(folder / "model.geotopo").names
    type_of = dict(zip(streets.texts("name"), streets.texts("gt_name"), strict=True))
    assert {type_of["Aleksanterinkatu"], type_of["Keskuskatu"]} <= set(names)
    with closing(sqlite3.connect(folder / "street_types.gpkg")) as database:
        (style,) = database.execute("SELECT styleQML FROM layer_styles WHERE useAsDefault").fetchone()
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert all(name in style and name in report and name in printed.out for name in names)
    assert "OpenStreetMap contributors" in report
    assert "footway" in report and "footway" in printed.err
    assert str(TOWN.parent) not in report and str(tmp_path) not in report
    assert Image.open(folder / "map.png").height > 1500


def test_the_number_of_types_can_be_left_open(tmp_path):
    folder = tmp_path / "new földer" / "out"
    assert main(["discover", str(TOWN), "--out", str(folder), "--types", "auto", "--title", "Mine"]) == 0
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert f"left open, and {gt.load(folder / 'model.geotopo').n_types} was chosen" in report
    assert "<title>Mine</title>" in report


@pytest.mark.parametrize("content", [None, b"", b"not a map", TOWN.read_bytes()[:300_000]], ids=range(4))
def test_a_bad_extract_gets_one_line_and_no_output(tmp_path, capsys, content):
    if content is not None:
        (tmp_path / "town.osm.pbf").write_bytes(content)
    assert main(["discover", str(tmp_path / "town.osm.pbf"), "--out", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("geotopo: ") and "town.osm.pbf" in line
    assert not (tmp_path / "out").exists()


def test_an_output_folder_that_is_a_file_is_refused_at_once(tmp_path, capsys):
    (tmp_path / "out").write_text("mine")
    assert main(["demo", "--out", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "is a file" in line
    assert (tmp_path / "out").read_text() == "mine"


@pytest.mark.parametrize("count", ["1", "251", "ten", "2.5"])
def test_a_bad_number_of_types_is_refused(capsys, count):
    with pytest.raises(SystemExit, match="2"):
        main(["discover", "town.osm.pbf", "--out", "out", "--types", count])
    assert "from 2 to 250, or 'auto'" in capsys.readouterr().err


def test_ctrl_c_stops_and_writes_nothing(tmp_path, monkeypatch, capsys):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(discover, "discover", interrupt)
    assert main(["demo", "--out", str(tmp_path)]) == 130
    assert capsys.readouterr().err.endswith("geotopo: cancelled.\n")
    assert not list(tmp_path.iterdir())


def test_the_command_itself_runs_without_loading_pandas(tmp_path):
    code = "import sys, geotopo_core.cli as cli; sys.exit(cli.main() or 'pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, "demo", "--out", tmp_path], check=True, capture_output=True)
    assert (tmp_path / "report.html").exists()
