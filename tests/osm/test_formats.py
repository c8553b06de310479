"""Every form in which tools write a town gives the same town."""

import bz2
import gzip
import json
import lzma
import tempfile
import zipfile
from xml.etree import ElementTree

import numpy as np
import osmium
import pytest
import shapely

from geotopo_core import GeoTopoError, read_osm, streets_from_osm
from geotopo_core.data import TOWN
from geotopo_core.osm import elements
from geotopo_core.osm.formats import open_source
from geotopo_core.progress import QUIET
from tests.osm_files import degrees, extract, ring, road, segments, tagged

WAYS = [
    ([(0, 0), (100, 0), (200, 0)], road("Hämeentie")),
    ([(100, 0), (100, -80)], road("Side")),
    (ring(0, 10, 20, 20), {"building": "yes", "amenity": "bank", "height": "12"}),
    (ring(50, 10, 100, 100)[:3], {}),
    (ring(50, 10, 100, 100)[2:], {}),
    (ring(60, 20, 10, 10), {}),
]
TIMED_OUT = 'runtime error: Query timed out in "query" at line 1 after 181 seconds.'


@pytest.fixture
def clean(tmp_path):
    return extract(tmp_path, WAYS, [{"amenity": "cafe"}], relations=[([4, 5], [6], {"leisure": "park"})])


def content(path, extent=None):
    return [
        (shapely.to_wkt(shapely.normalize(layer.geometry), 7).tolist(), [*map(layer.texts, layer.columns)])
        for layer in vars(read_osm(path, extent)).values()
    ]


def converted(path, name, form=""):
    output = osmium.io.File(str(path.with_name(name)), form)
    with osmium.io.Reader(str(path)) as reader, osmium.SimpleWriter(output, header=reader.header()) as writer:
        osmium.apply(reader, writer)
    return path.with_name(name)


def tables_around(path, extent):
    with open_source(path, QUIET) as source:
        return elements.read_around(source, extent, ["natural"], QUIET)


def way_ids(path, keys):
    with open_source(path, QUIET) as source:
        return elements.read_all(source, keys, QUIET)[1]["id"].to_pylist()


def written(folder, body, name="export.osm"):
    (folder / name).write_text(f'<osm version="0.6">{body}</osm>', encoding="utf-8")
    return folder / name


def overpass_elements(path, form):
    """What Overpass lists as JSON, after a query for what has tags."""
    root = ElementTree.parse(path).getroot()
    place = {int(n.get("id")): {key: float(n.get(key)) for key in ("lat", "lon")} for n in root.iter("node")}
    nodes = {int(way.get("id")): [int(nd.get("ref")) for nd in way.iter("nd")] for way in root.iter("way")}
    found, rest = [], []
    for one in root:
        number, tags = int(one.get("id")), {tag.get("k"): tag.get("v") for tag in one.iter("tag")}
        ways = [int(member.get("ref")) for member in one.iter("member")]
        members = [{**m.attrib, "ref": way} for m, way in zip(one.iter("member"), ways, strict=True)]
        parts = {
            "node": place.get(number),
            "way": {"nodes": nodes.get(number)},
            "relation": {"members": members},
        }
        element = {"type": one.tag, "id": number, **parts[one.tag]}
        rest.insert(0, dict(element))
        if "geom" in form:
            for way, owner in [(number, element)] if one.tag == "way" else zip(ways, members, strict=True):
                owner["geometry"] = [place[node] for node in nodes[way]]
        if form == "tags geom":
            element.pop("nodes", None)
        if form.startswith("meta"):
            element |= {"version": 7, "user": "a mapper"}
        found += [element | {"tags": tags}] * bool(tags)
    return found + ([] if "geom" in form else rest)


def as_xml(element):
    def tag(name, fields, inside=""):
        plain = " ".join(f'{k}="{v}"' for k, v in fields.items() if not isinstance(v, list | dict))
        return f"<{name} {plain}>{inside}</{name}>"

    def vertices(owner):
        refs, places = [{"ref": node} for node in owner.get("nodes", [])], owner.get("geometry", [])
        pairs = zip(refs or [{}] * len(places), places or [{}] * len(refs), strict=True)
        return "".join(tag("nd", ref | (place or {})) for ref, place in pairs)

    inside = "".join(tag(name, element[name]) for name in ("bounds", "center") if name in element)
    inside += vertices(element) + "".join(tag("member", m, vertices(m)) for m in element.get("members", []))
    return tag(element["type"], element, inside + tagged(element.get("tags", {})))


def export(folder, found, syntax, **more):
    if syntax == "xml":
        remark = f"<remark> {more['remark']} </remark>" if more else ""
        return written(
            folder, f'<note>ODbL</note><meta osm_base="2024"/>{"".join(map(as_xml, found))}{remark}'
        )
    (folder / "export.json").write_text(json.dumps({"elements": found, **more}), encoding="utf-8")
    return folder / "export.json"


@pytest.mark.parametrize("syntax", ["xml", "json"])
@pytest.mark.parametrize("form", ["body; >; skel", "meta; >; skel", "geom", "meta geom", "tags geom"])
def test_overpass(clean, syntax, form):
    expected = content(clean)
    assert [len(shapes) for shapes, _ in expected] == [3, 3, 1, 1, 0, 0, 0]
    path = export(clean.parent, overpass_elements(clean, form), syntax)
    assert content(path) == content(path, degrees(-500, -500, 500, 500)) == expected


@pytest.mark.parametrize("syntax", ["xml", "json"])
def test_overpass_with_centres_clipped_geometry_and_no_geometry(tmp_path, syntax):
    line = [{"lon": 0.001 * n, "lat": 0} for n in range(5)]
    street = {"type": "way", "id": 1, "nodes": [1, 2, 3, 4, 5], "tags": road("High")}
    shop = {"type": "way", "id": 2, "nodes": [6, 7, 8, 6], "center": line[1], "tags": {"shop": "books"}}
    box = {"minlon": 0, "minlat": -1, "maxlon": 0.004, "maxlat": 1}
    school = {"type": "relation", "id": 3, "bounds": box, "tags": {"amenity": "school"}}
    area = {"type": "area", "id": 3_600_000_009, "tags": {"name": "Town", "amenity": "townhall"}}
    clipped = street | {"geometry": [*line[:2], None, *line[3:]]}
    streets, places = streets_from_osm(export(tmp_path, [clipped, shop, school, area], syntax))
    assert [metres for *_, metres in segments(streets)] == [110, 110]
    assert places.texts("category") == ["books", "school"] and places.texts("name") == ["", ""]
    assert places.centres().tolist() == [[0.001, 0], [0.002, 0]]
    for bare in street, street | {"center": line[2]}, {"type": "way", "id": 1, "tags": road()}:
        with pytest.raises(GeoTopoError, match="end the query with 'out geom;'"):
            streets_from_osm(export(tmp_path, [bare], syntax))


@pytest.mark.parametrize("syntax", ["xml", "json"])
def test_an_export_that_timed_out_is_no_town(clean, syntax):
    found = overpass_elements(clean, "geom")
    with pytest.raises(GeoTopoError, match=r"not complete.*timed out"):
        read_osm(export(clean.parent, found, syntax, remark=TIMED_OUT))
    harmless = export(clean.parent, found, syntax, remark="runtime remark: Timeout is 180.")
    assert content(harmless) == content(clean)


def test_compressed_files_other_encodings_and_any_name(clean):
    data, path, expected = clean.read_bytes(), clean.with_name("map (1)"), content(clean)
    latin = data.decode().replace('"1.0"', '"1.0" encoding="ISO-8859-1"').encode("latin-1")
    packed = [pack(data) for pack in (gzip.compress, bz2.compress, lzma.compress)]
    # Parallel packers write several streams.
    packed.append(bz2.compress(data[:300]) + bz2.compress(data[300:]))
    for variant in *packed, latin, data.decode().encode("utf-8-sig"), data.decode().encode("utf-16"):
        path.write_bytes(variant)
        assert content(path) == expected
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", "ODbL")
        archive.write(TOWN, "town.osm.pbf")
    assert len(streets_from_osm(path)[0]) == len(streets_from_osm(TOWN)[0])


@pytest.mark.parametrize(
    "options", ["", ",pbf_dense_nodes=false,pbf_compression=none", ",add_metadata=false"]
)
def test_pbf_as_osmium_writes_it(clean, options):
    assert content(converted(clean, "town.pbf", f"pbf{options}")) == content(clean)


def test_pbf_with_the_locations_on_its_ways(clean):
    in_xml = export(clean.parent, overpass_elements(clean, "geom")[1:3], "xml")
    assert content(converted(in_xml, "town.pbf", "pbf,locations_on_ways=true")) == content(in_xml)


def test_the_sample_reads_as_osmium_reads_it(tmp_path):
    (tmp_path / "town.pbf").write_bytes(TOWN.read_bytes())
    assert content(converted(tmp_path / "town.pbf", "town.osm")) == content(TOWN)


def test_several_downloads_in_one_file_cover_all_their_boxes(tmp_path):
    boxes = "".join(f'<bounds minlon="{x}" minlat="0" maxlon="{x + 1}" maxlat="1"/>' for x in (0, 2))
    with open_source(written(tmp_path, boxes), QUIET) as source:
        assert source.bounds == (0, 0, 3, 1)


def test_josm_edits(tmp_path):
    path = written(
        tmp_path,
        f"""<node id='-1' action='modify' lon='0' lat='0.001'/><node id='1' lon='0' lat='0'/>
        <node id='2' lon='0.002' lat='0'/>
        <node id='3' action='delete' lon='0' lat='0'>{tagged({"shop": "a"})}</node>
        <way id='-1' action='modify'><nd ref='1'/><nd ref='-1'/>{tagged(road("New"))}</way>
        <way id='1' action='delete'><nd ref='1'/><nd ref='2'/>{tagged(road("Gone"))}</way>""",
    )
    streets, places = streets_from_osm(path)
    assert (segments(streets), len(places)) == ([("New", "residential", [-1], 110)], 0)
    assert ("New", "residential", [-1], 110) in segments(streets_from_osm(converted(path, "new.pbf"))[0])


@pytest.mark.parametrize("name", ["history.osh", "history.osh.pbf"])
@pytest.mark.parametrize("extent", [None, (-0.01, -0.01, 0.01, 0.01)])
def test_a_history_file_gives_the_last_state(tmp_path, name, extent):
    shop, ends = tagged({"shop": "books"}), '<nd ref="1"/><nd ref="2"/>'
    path = written(
        tmp_path,
        f"""<node id="1" version="1" lon="0" lat="0"/>
        <node id="2" version="2" lon="0.002" lat="0"/><node id="2" version="1" lon="0.001" lat="0"/>
        <node id="3" version="1" lon="0" lat="0">{shop}</node><node id="3" version="2" visible="false"/>
        <node id="4" version="1" lon="0" lat="0">{shop}</node><node id="4" version="2" lon="0" lat="0"/>
        <node id="5" version="1" lon="0" lat="0">{shop}</node>
        <node id="5" version="2" lon="9" lat="9">{shop}</node>
        <way id="1" version="1">{ends}{tagged(road("Old"))}</way><way id="1" version="2" visible="false"/>
        <way id="1" version="3">{ends}{tagged(road("Renamed"))}</way>
        <way id="2" version="1">{ends}{tagged(road("Gone"))}</way>
        <way id="2" version="2" visible="false"/>""",
        "all.osh",
    )
    streets, places = streets_from_osm(converted(path, name), extent)
    assert segments(streets) == [("Renamed", "residential", [1], 220)]
    assert places.texts("osm_id") == ([] if extent else ["node/5"])


@pytest.mark.parametrize("extent", [None, (-0.01, -0.01, 0.01, 0.01)])
@pytest.mark.parametrize("versions", [(1, 2), (2, 1)])
def test_joined_extracts_of_two_dates_give_the_newer_state(tmp_path, versions, extent):
    ends = '<nd ref="1"/><nd ref="2"/>'
    body = "".join(
        f"""<node id="1" version="1" lon="0" lat="0"/><node id="2" version="{v}" lon="0.00{v}" lat="0"/>
        <way id="1" version="{v}">{ends}{tagged(road(f"Name {v}"))}</way>"""
        for v in versions
    )
    streets, _ = streets_from_osm(converted(written(tmp_path, body), "joined.osm.pbf"), extent)
    assert segments(streets) == [("Name 2", "residential", [1], 220)]


def test_an_extent_finds_what_crosses_it_and_completes_its_relations(tmp_path):
    lake = [(0, 10), (100, 10), (9000, 9000), (-9000, 9000), (0, 10)]
    ways = [(lake[:3], {}), (lake[2:4], {}), (lake[3:], {}), ([(-500, 0), (90_000, 0)], road("Long"))]
    ways.append(([(90_000, 0), (99_000, 0)], road("Far")))
    relations = [([1, 2, 3], [], {"natural": "water"}), ([4, 5], [], {"type": "route"})]
    path = extract(tmp_path, ways, relations=relations)
    assert list(map(len, tables_around(path, degrees(0, -50, 100, 50)))) == [6, 4, 1]
    town = read_osm(path, degrees(0, -50, 100, 50))
    assert segments(town.streets) == [("Long", "residential", [4], 100)]
    assert shapely.bounds(town.land.geometry)[0] == pytest.approx(degrees(0, 10, 100, 50), abs=1e-6)


@pytest.mark.parametrize("name", ["region.osm", "region.pbf"])
def test_an_extent_is_read_in_batches_and_holds_no_far_nodes(clean, name, monkeypatch):
    expected, sizes = content(clean), []
    tags = [tagged({"barrier": "gate"}) * (n % 100 == 0) for n in range(2000)]
    far = "".join(f'<node id="{5000 + n}" lon="9" lat="{n / 2000}">{tags[n]}</node>' for n in range(2000))
    clean.write_text(clean.read_text(encoding="utf-8").replace("</osm>", f"{far}</osm>"), encoding="utf-8")
    parse = elements._cast
    monkeypatch.setattr(elements, "_BATCH_S", -1)
    monkeypatch.setattr(
        elements, "_cast", lambda batch, **more: sizes.append(len(batch)) or parse(batch, **more)
    )
    path, extent = converted(clean, name), degrees(-500, -500, 500, 500)
    assert content(path, extent) == expected
    assert max(sizes) == 100 and len(tables_around(path, extent)[0]) == 17


def test_ways_without_a_wanted_key_are_filtered_out_unless_they_outline_an_area(clean):
    assert {3, 4, 5, 6} <= set(way_ids(converted(clean, "town.pbf"), ["leisure", "building"]))
    path = converted(extract(clean.parent, [*WAYS, (ring(0, 0, 5, 5), {"power": "line"})]), "other.pbf")
    assert way_ids(path, ["highway", "amenity"]) == [1, 2, 3]


def test_text_with_the_characters_that_separate_opl(tmp_path, monkeypatch):
    (home := tmp_path / "Jürgen Иванов").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    name = 'a=b, c%20% @"d" 東京\U0001f35c'
    path = extract(tmp_path, [([(0, 0), (50, 0)], road(name))])
    as_json = export(tmp_path, overpass_elements(path, "geom"), "json")
    for file in path, converted(path, "town.pbf").rename(home / "tøwn 東.pbf"), as_json:
        assert streets_from_osm(file)[0].texts("name") == [name]


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_an_unfinished_download_is_refused(clean, kept):
    as_json = export(clean.parent, overpass_elements(clean, "geom"), "json").read_bytes()
    for whole in TOWN.read_bytes(), clean.read_bytes(), gzip.compress(clean.read_bytes()), as_json:
        clean.with_name("cut").write_bytes(whole[: int(kept * len(whole))])
        with pytest.raises(GeoTopoError, match="file is complete"):
            streets_from_osm(clean.with_name("cut"))


def test_a_block_of_a_programs_own_type_is_not_called_damage(clean):
    path = converted(clean, "town.pbf")
    header, blob = b"\x0a\x04Mine\x18\x03", b"\x0a\x01x"
    path.write_bytes(path.read_bytes() + len(header).to_bytes(4) + header + blob)
    with pytest.raises(GeoTopoError, match="rare part of the PBF format"):
        read_osm(path)


def test_a_damaged_pbf_gives_a_town_or_a_message(clean):
    """Unpacked, so that no checksum stands before the decoder."""
    path = converted(clean, "town.pbf", "pbf,pbf_compression=none")
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(60):
        data = bytearray(whole)
        data[random.integers(len(data))] = random.integers(256)
        path.write_bytes(data)
        try:
            read_osm(path)
        except GeoTopoError:
            refused += 1
    assert 6 < refused < 60


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"lon,lat\n1,2\n", "is not an OpenStreetMap extract"),
        (b"<!DOCTYPE html><html><body>Too busy<br></body></html>", "is not an OpenStreetMap extract"),
        (b'{"type": "FeatureCollection", "features": []}', "is GeoJSON, not"),
        (b"<osmChange><modify/></osmChange>", "is a file of changes"),
        (b'<osm><action type="create"/></osm>', "is a file of changes"),
        (b'<osm><node lon="1" lat="2"/></osm>', "an element lacks 'id'"),
    ],
)
def test_a_file_of_another_kind_is_named(tmp_path, data, message):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(GeoTopoError, match=message):
        read_osm(tmp_path / "file")
