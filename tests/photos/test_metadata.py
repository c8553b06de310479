import struct

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from geotopo_core.photos.metadata import read_metadata
from tests.pictures import gps_exif, plain, save

XMP = """<?xpacket begin="\ufeff" id="a"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
 exif:GPSLatitude="33,51.6S"><exif:GPSLongitude>151,12,36E</exif:GPSLongitude>
<dc:subject><rdf:Bag> <rdf:li>opera house</rdf:li> <rdf:li>港</rdf:li></rdf:Bag></dc:subject>
<dc:description><rdf:Alt><rdf:li xml:lang="x-default">Sails &amp; sun</rdf:li></rdf:Alt></dc:description>
<dc:creator><rdf:Seq><rdf:li>author 1</rdf:li></rdf:Seq></dc:creator>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""


@pytest.mark.parametrize(
    "lonlat", [(24.94, 60.17), (-122.42, 37.77), (36.06, -0.37), (-58.38, -34.6), (0, 51.48)]
)
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
def test_gps_in_every_hemisphere_and_format(tmp_path, lonlat, suffix):
    found = read_metadata(save(tmp_path / f"a.{suffix}", plain("red"), exif=gps_exif(*lonlat).tobytes()))
    assert found.lonlat == pytest.approx(lonlat, abs=1e-7)
    assert found.problem is None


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
    assert (found.problem, found.readable) == (problem, True)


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


def test_a_cameras_own_caption_is_none(tmp_path):
    exif = Image.Exif()
    exif[Base.ImageDescription] = "OLYMPUS DIGITAL CAMERA   "
    assert read_metadata(save(tmp_path / "a.jpg", exif=exif)).caption == ""


def test_iptc(tmp_path):
    fields = [(25, b"bridge"), (25, "Köln".encode()), (120, b"At dusk")]
    records = b"".join(struct.pack(">3BH", 0x1C, 2, key, len(text)) + text for key, text in fields)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records
    found = read_metadata(
        save(tmp_path / "a.jpg", extra=b"\xff\xed" + struct.pack(">H", len(block) + 2) + block)
    )
    assert (found.keywords, found.caption) == (("bridge", "Köln"), "At dusk")
