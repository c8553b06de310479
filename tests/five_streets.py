"""A report of five streets that run north, 200 m apart, and the means to read what a browser made of it."""

import re
import shutil
import subprocess
from io import BytesIO

import numpy as np
import pytest
import shapely
from PIL import Image

from geotopo_core import Layer
from geotopo_core.render.report import Basemap, Map, Place, page
from geotopo_core.render.report.tables import Table
from geotopo_core.render.style.palette import LAND, channels, paler, use_colours
from geotopo_core.render.style.symbology import by_type

USES = ["shopping", "residential"]
SHOPS, HOMES = use_colours(USES)
EVERYTHING = [SHOPS, paler(SHOPS), HOMES, HOMES, LAND["park"]]
# After a row with no line: four streets of 1 km, and the middle one's last quarter as a row of its own.
SPANS = [(0, 0, 1000), (200, 0, 1000), (400, 0, 750), (600, 0, 1000), (800, 0, 1000), (400, 750, 1000)]
LINES = shapely.linestrings([[(5e5 + x, south), (5e5 + x, north)] for x, south, north in SPANS])
PARK = Layer(
    "land", shapely.box([5e5 + 660], 400, 5e5 + 740, 600), "EPSG:32631", {"cover": np.array(["park"], object)}
)
WIDE = {"Class": ["Neighbourhood commercial", "Alley"]} | {
    f"Type {n}": [71000 + n, 82000 + n] for n in range(1, 31)
}
BODY = """
{{ interactive_map(map) }}
{% call map_link(map, only=1) %}Shops{% endcall %} {% call map_link(map, row=3) %}{{ text }}{% endcall %}
{{ table(wide, "Streets by class") }}
{{ table({"Place": map.places | map("first")}, places_of=map) if map.places }}
{% call folded("More") %}<p>Folded</p>{% endcall %}
"""


def write_page(path, body, title="Title", **values):
    """A report whose body is this template text, and whose finding and credit repeat the title."""
    blocks = "{% block finding %}{{ title }}{% endblock %}{% block body %}" + body + "{% endblock %}"
    template = page._environment().from_string('{% extends "page.html" %}' + blocks)
    page.write_report(path, template, PARK, [], title, title, **values)
    return path


def write_report(path, names=("Neighbourhood shops", "Homes"), text="Middle Street", places=()):
    columns = {
        "name": np.array(["", "Töölönkatu", "", text, "Middleton Rd", "", text], object),
        "gt_type": np.array([0, 1, 1, 2, 2, 0, 1]),
        "gt_share": np.array([0, 1, 0.4, 0.57, 1, 0, 0.9]),
    }
    layer = Layer("streets", np.array([None, *LINES]), "EPSG:32631", columns)
    basemap = Basemap(layer, PARK, lengths=np.append(0, shapely.length(LINES)))
    symbology = by_type(names, (USES * len(names))[: len(names)], columns)
    reasons = ["", "3 bakeries", "", f"houses on {text}", "flats", "", "9 bars in 250 m"]
    shares = np.array([(0, 0), (1, 0), (0.4, 0.3), (0.43, 0.57), (0, 1), (0, 0), (0.9, 0.1)])
    map = Map(
        basemap, symbology, text, notes=reasons, shares=shares, places=[Place(*place) for place in places]
    )
    return write_page(path, BODY, text, map=map, text=text, wide=WIDE)


def colours_across(png, known=EVERYTHING):
    """The known colours along the middle of a picture, from left to right."""
    pixels = np.asarray(Image.open(BytesIO(png)).convert("RGB"))
    names = {channels(colour): colour for colour in known}
    row = [names.get(tuple(pixel)) for pixel in pixels[len(pixels) // 2].tolist()]
    return [colour for colour, before in zip(row[1:], row, strict=False) if colour and colour != before]


def words_in(pdf):
    """Each word of a PDF, and its height in points."""
    if not shutil.which("pdftotext"):
        pytest.skip("These tests need pdftotext on the PATH.")
    boxes = subprocess.run(
        ["pdftotext", "-bbox", "-", "-"], input=pdf, capture_output=True, check=True
    ).stdout
    found = re.findall(r'yMin="(.*?)" xMax=".*?" yMax="(.*?)">(.*?)</word>', boxes.decode())
    return [(word, float(bottom) - float(top)) for top, bottom, word in found]


def assert_whole_on_paper(pdf, orientation):
    words = words_in(pdf)
    texts = [word for word, _ in words]
    assert {f"{cell:,}" for cells in list(WIDE.values())[1:] for cell in cells} <= set(texts)
    # The legend, and each part of the table.
    assert texts.count("Neighbourhood") == 1 + len(Table(WIDE).pages(orientation))
    assert "Pick" not in texts and "Folded" in texts
    # A word's box is about 1.17 times its type size.
    assert min(height for _, height in words) > 1.1 * 8, sorted(words, key=lambda word: word[1])[:5]
