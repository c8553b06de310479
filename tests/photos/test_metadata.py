import json
import struct

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from geotopo_core.photos.geotags.sidecars import Sidecars
from tests.pictures import gps_exif, plain, save

XMP = """<?xpacket begin="\ufeff" id="a"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
 exif:GPSLatitude="33,51.6S"><exif:GPSLongitude>151,12,36E</exif:GPSLongitude>
<dc:subject><rdf:Bag> <rdf:li>opera house</rdf:li> <rdf:li>港</rdf:li></rdf:Bag></dc:subject>
<dc:description><rdf:Alt><rdf:li xml:lang="x-default">Sails &amp; sun</rdf:li></rdf:Alt></dc:description>
<dc:creator><rdf:Seq><rdf:li>author 1</rdf:li></rdf:Seq></dc:creator>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""


def read_metadata(path):
    return Sidecars(path.parent).read_metadata(str(path))


@pytest.mark.parametrize(
    "lonlat", [(24.94, 60.17), (-122.42, 37.77), (36.06, -0.37), (-58.38, -34.6), (0, 51.48)]
)
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
def test_gps_in_every_hemisphere_and_format(tmp_path, lonlat, suffix):
    found = read_metadata(save(tmp_path / f"a.{suffix}", plain("red"), exif=gps_exif(*lonlat).tobytes()))
    assert found.lonlat == pytest.approx(lonlat, abs=1e-7)
    assert not found.problem(is_placed=True)


def with_zero_over_zero(latitude):
    """EXIF in which each 7 of the latitude is 0/0, which an older Pillow cannot write."""
    return gps_exif(21, 48, GPSLatitude=latitude).tobytes().replace(struct.pack(">2L", 7, 1), bytes(8))


def test_seconds_of_zero_over_zero_leave_degrees_and_minutes(tmp_path):
    exif = with_zero_over_zero((48.0, 53.25, 7.0))
    assert read_metadata(save(tmp_path / "a.jpg", exif=exif)).lonlat == pytest.approx((21, 48.8875))


@pytest.mark.parametrize(
    ("exif", "problem"),
    [
        (Image.Exif(), "no location"),
        (gps_exif(0, 0), "no location"),
        pytest.param(with_zero_over_zero((7.0, 7.0, 7.0)), "no location", id="0/0"),
        (gps_exif(5, 5, GPSLongitudeRef=""), "no location: its GPS tags name no hemisphere"),
        (gps_exif(5, 95), "no location: its GPS tags are off the globe"),
    ],
)
def test_no_location_is_ever_made_up(tmp_path, exif, problem):
    found = read_metadata(save(tmp_path / "a.jpg", exif=exif))
    assert np.isnan(found.lonlat).all()
    assert (found.problem(is_placed=False), found.unreadable) == (problem, "")


@pytest.mark.parametrize("suffix", ["jpg", "webp", "heic"])
def test_xmp(tmp_path, suffix):
    found = read_metadata(save(tmp_path / f"a.{suffix}", plain("red"), xmp=XMP.encode()))
    assert (found.keywords, found.caption, found.author) == (("opera house", "港"), "Sails & sun", "author 1")
    assert found.lonlat == pytest.approx((151.21, -33.86))


@pytest.mark.parametrize("packet", [XMP[:300], '<!DOCTYPE a [<!ENTITY b "c">]>' + XMP])
def test_broken_xmp_is_passed_over(tmp_path, packet):
    found = read_metadata(save(tmp_path / "a.jpg", lonlat=(1, 2), xmp=packet.encode()))
    assert (found.lonlat, found.keywords) == ((1, 2), ())


def test_windows_keywords_and_utf8_captions(tmp_path):
    exif = Image.Exif()
    exif[Base.XPKeywords] = "Töölö;tram; tram\0".encode("utf-16-le")
    exif[Base.ImageDescription] = "Café".encode()
    found = read_metadata(save(tmp_path / "a.jpg", exif=exif))
    assert (found.keywords, found.caption) == (("Töölö", "tram"), "Café")


@pytest.mark.parametrize("suffix", ["jpg", "tif", "png", "webp", "heic"])
def test_the_main_directory_in_every_format(tmp_path, suffix):
    exif = gps_exif(24.94, 60.17)
    exif.update({Base.ImageDescription: "Old harbour", Base.Artist: "Anna Berg", Base.Model: "Scanner 9000"})
    found = read_metadata(save(tmp_path / f"a.{suffix}", plain("red"), exif=exif.tobytes()))
    assert (found.caption, found.author, found.camera) == ("Old harbour", "Anna Berg", "Scanner 9000")
    assert found.lonlat == pytest.approx((24.94, 60.17))


def test_a_cameras_own_caption_is_none(tmp_path):
    exif = Image.Exif()
    exif[Base.ImageDescription] = "OLYMPUS DIGITAL CAMERA   "
    assert read_metadata(save(tmp_path / "a.jpg", exif=exif)).caption == ""


def iptc(*fields):
    records = b"".join(struct.pack(">3BH", 0x1C, 2, key, len(text)) + text for key, text in fields)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records
    return b"\xff\xed" + struct.pack(">H", len(block) + 2) + block


def xmp(attributes="", elements=""):
    spaces = {
        "dc": "purl.org/dc/elements/1.1",
        "exif": "ns.adobe.com/exif/1.0",
        "lr": "ns.adobe.com/lightroom/1.0",
        "drone-dji": "www.dji.com/drone-dji/1.0",
    }
    declared = " ".join(f'xmlns:{prefix}="http://{space}/"' for prefix, space in spaces.items())
    head, tail = XMP[: XMP.index("<rdf:Description")], XMP[XMP.index("</rdf:Description") :]
    return f"{head}<rdf:Description {declared} {attributes}>{elements}{tail}\0\xff".encode()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc_and_exif_in_either_encoding(tmp_path, encoding):
    exif = Image.Exif()
    exif[Base.Artist] = "Zoë\0left over".encode(encoding)
    fields = [
        (25, "café".encode(encoding)),
        (25, "Köln".encode(encoding)),
        (120, "It’s dusk".encode(encoding)),
    ]
    found = read_metadata(save(tmp_path / "a.jpg", exif=exif, extra=iptc(*fields)))
    assert (found.keywords, found.caption, found.author) == (("café", "Köln"), "It’s dusk", "Zoë")


def test_a_text_that_is_copied_into_every_standard_counts_once_and_whole(tmp_path):
    long, exif = "東" * 30, Image.Exif()
    exif[Base.ImageDescription] = "T??l? bay"
    elements = f"<dc:subject>{long}</dc:subject><dc:description>Töölö bay</dc:description>"
    copies = iptc((25, long.encode()[:64]), (25, b"tram"), (120, "Töölö b".encode("mac-roman")))
    found = read_metadata(save(tmp_path / "a.jpg", exif=exif, extra=copies, xmp=xmp("", elements)))
    assert (found.keywords, found.caption) == ((long, "tram"), "Töölö bay")


@pytest.mark.parametrize(("comment", "caption"), [("Old harbour",) * 2, ("filter: 0; sceneMode: 8", "")])
def test_a_comment_that_is_copied_into_a_sidecar(tmp_path, comment, caption):
    (tmp_path / "a.xmp").write_bytes(xmp(f'exif:UserComment="{comment}"'))
    assert read_metadata(save(tmp_path / "a.jpg")).caption == caption


@pytest.mark.parametrize(("text", "caption"), [("Old harbour",) * 2, ("OLYMPUS DIGITAL CAMERA   ", "")])
def test_a_description_that_takeout_repeats(tmp_path, text, caption):
    exif = Image.Exif()
    exif[Base.ImageDescription] = text
    (tmp_path / "a.jpg.json").write_text(json.dumps({"description": text}), "utf-8")
    assert read_metadata(save(tmp_path / "a.jpg", exif=exif)).caption == caption


def test_a_sidecar_adds_only_the_texts_that_the_photo_lacks(tmp_path):
    exif = Image.Exif()
    exif[Base.ImageDescription] = "Old harbour"
    (tmp_path / "a.xmp").write_bytes(xmp('dc:title="Boats" dc:description="Old harbour"'))
    assert read_metadata(save(tmp_path / "a.jpg", exif=exif)).caption == "Old harbour Boats"


def test_keywords_as_a_tree_or_in_one_entry(tmp_path):
    tree = "<lr:hierarchicalSubject>Places|Finland|Helsinki</lr:hierarchicalSubject>"
    face = "<lr:region><rdf:Description><dc:subject>Anna</dc:subject></rdf:Description></lr:region>"
    assert read_metadata(save(tmp_path / "a.jpg", xmp=xmp("", tree + face))).keywords == ("Helsinki",)
    assert read_metadata(save(tmp_path / "a.jpg", extra=iptc((25, b"tram, snow")))).keywords == (
        "tram",
        "snow",
    )


@pytest.mark.parametrize(
    "attributes",
    [
        'exif:GPSLatitude="-34.5" exif:GPSLongitude="-0.25"',
        'exif:GPSLatitude="34,30" exif:GPSLatitudeRef="S" exif:GPSLongitude="0.25W"',
        'drone-dji:GpsLatitude="-34.5" drone-dji:GpsLongtitude="-0.25"',
    ],
)
def test_positions_in_xmp_beyond_the_standard(tmp_path, attributes):
    assert read_metadata(save(tmp_path / "a.jpg", xmp=xmp(attributes))).lonlat == (-0.25, -34.5)


@pytest.mark.parametrize(
    ("comment", "caption"),
    [
        (b"ASCII\0\0\0Old harbour\0\0", "Old harbour"),
        (b"UNICODE\0" + "Töölö".encode("utf-16-be"), "Töölö"),
        (b"UNICODE\0" + "Töölö".encode("utf-16-le"), "Töölö"),
        (b"ASCII\0\0\0filter: 0; sceneMode: 8", ""),
        (b"ASCII\0\0\0Screenshot", ""),
        (bytes(264), ""),
    ],
)
def test_a_comment_is_a_caption_unless_the_phone_wrote_it(tmp_path, comment, caption):
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.UserComment: comment}
    assert read_metadata(save(tmp_path / "a.jpg", exif=exif)).caption == caption
