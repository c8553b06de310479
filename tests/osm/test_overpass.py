"""The download, against a server of our own."""

import gzip
import os
import re
import threading
import time

import pytest

from geotopo_core import Cancelled, GeoTopoError, Progress, read_osm, streets_from_osm
from geotopo_core.defaults.osm import LAND_TAGS, PLACE_KEYS
from geotopo_core.osm import overpass as client
from tests.osm_files import degrees, extract, overpass, ring, road, segments

EXTENT = degrees(0, -50, 100, 50)
PAGE = {"Content-Type": "text/html"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GEOTOPO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "_PAUSES_S", (0.01, 0.02, 0.03))
    return tmp_path / "cache" / "overpass"


@pytest.fixture
def body(tmp_path):
    ways = [([(-50, 0), (300, 0)], road("High")), (ring(10, 10, 10, 10), {"building": "house"})]
    return extract(tmp_path, ways, [{"shop": "books"}]).read_bytes()


def test_a_download_names_itself_and_asks_for_all_that_is_used(body):
    with overpass((200, gzip.compress(body), {"Content-Encoding": "gzip"})) as server:
        town = read_osm(extent=EXTENT, server=server.address, groups={"railway=station": "transport"})
        streets_from_osm(extent=EXTENT, server=f"{server.address}/osm/api/")
    assert segments(town.streets) == [("High", "residential", [1], 100)]
    assert (town.places.texts("category"), town.buildings.texts("building")) == (["books"], ["house"])
    whole, quick = server.requests
    assert (whole.path, quick.path) == ("/api/interpreter", "/osm/api/interpreter")
    assert re.match(r"GeoTopo/\d", whole.headers["User-Agent"])
    assert 'way["highway"](-0.0004497,0.0000000,0.0004497,0.0008993);' in whole.query
    assert set(re.findall(r'\["([^"]+)"', whole.query)) == {
        "highway",
        "building",
        "railway",
        *PLACE_KEYS,
        *LAND_TAGS,
    }
    assert "coastline" in whole.query and "building" not in quick.query


def test_a_file_or_too_large_an_extent_sends_nothing(tmp_path, body, monkeypatch):
    with overpass((200, body, {})) as server:
        monkeypatch.setenv("GEOTOPO_OVERPASS", server.address)
        read_osm(tmp_path / "town.osm", EXTENT)
        with pytest.raises(GeoTopoError, match="covers 256 km², and a download may cover 250"):
            read_osm(extent=degrees(0, 0, 16_000, 16_000))
        assert not server.requests
        read_osm(extent=EXTENT)
        assert len(server.requests) == 1


def test_a_download_is_kept_for_a_week(body, cache):
    with overpass((200, body, {})) as server:
        for _ in range(2):
            read_osm(extent=EXTENT, server=server.address, tunnels=bool(server.requests))
        assert len(server.requests) == 1
        (kept,) = cache.iterdir()
        os.utime(kept, (0, time.time() - 8 * 86_400))
        read_osm(extent=EXTENT, server=server.address)
        assert len(server.requests) == 2


def test_a_busy_server_is_asked_again_after_a_pause(body):
    too_busy = 200, b"<p>runtime error: The server is probably too busy to handle your request.</p>", PAGE
    log = []
    with overpass((429, b"", {"Retry-After": "1"}), (504, b"", {}), too_busy, (200, body, {})) as server:
        start = time.monotonic()
        assert len(read_osm(extent=EXTENT, server=server.address, progress=Progress(log=log.append)).streets)
    assert time.monotonic() - start >= 1
    assert re.findall(r"again in (\S+) s", " ".join(log)) == ["1", "0.02", "0.03"]


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [
        (lambda body: (429, b"", {}), r"is busy \(status 429\)", 4),
        (lambda body: (429, b"", {"Retry-After": "86400"}), "Try again later", 1),
        (lambda body: (200, body[:-9], {"Content-Length": len(body)}), "broke off|file is complete", None),
        (lambda body: (200, body[:-9], {}), "file is complete", 1),
        (
            lambda body: (200, body[:-6] + b"<remark> runtime error: Query timed out </remark></osm>", {}),
            "not complete.*Query timed out",
            1,
        ),
        (
            lambda body: (400, b"<p><strong>Error</strong>: line 1: parse error</p>", PAGE),
            "'line 1: parse",
            1,
        ),
        (lambda body: (406, b"<h1>Not Acceptable</h1>", PAGE), r"refuses requests.*\.osm\.pbf", 1),
        (lambda body: (200, b'<osm version="0.6"></osm>', {}), "has no streets", 1),
        (lambda body: (200, b"<p>request_read_and_idx::duplicate_query</p>", PAGE), "is busy", 4),
        (lambda body: (200, b"<html>Log in to the guest network</html>", PAGE), "no map data.*Log in", 1),
    ],
)
def test_a_bad_reply_is_no_town_and_is_not_kept(body, cache, reply, message, tries):
    with overpass(reply(body)) as server, pytest.raises(GeoTopoError, match=message):
        read_osm(extent=EXTENT, server=server.address)
    assert tries in (None, len(server.requests))
    assert not list(cache.iterdir())


@pytest.mark.parametrize("is_silent", [True, False])
def test_a_cancel_is_felt_while_the_server_is_silent_and_during_a_pause(cache, is_silent):
    done = threading.Event()
    with overpass((lambda _: done.wait(60)) if is_silent else (429, b"", {"Retry-After": "60"})) as server:
        start = time.monotonic()

        def cancel(_):
            if server.requests and time.monotonic() > start + 0.4:
                raise Cancelled

        with pytest.raises(Cancelled):
            read_osm(extent=EXTENT, server=server.address, progress=Progress(cancel))
        done.set()
    assert time.monotonic() - start < 30
    assert not list(cache.iterdir())


def test_a_proxy_carries_the_request_and_its_password_is_never_shown(body):
    with overpass((200, body, {}), lambda _: None) as proxy, overpass((500, b"", {})) as server:
        options = {
            "extent": EXTENT,
            "server": server.address,
            "proxy": proxy.address.replace("//", "//me:word@"),
        }
        read_osm(**options)
        with pytest.raises(GeoTopoError, match="Could not reach") as error:
            streets_from_osm(**options)
    assert proxy.requests[0].path == f"{server.address}/api/interpreter" and not server.requests
    assert "word" not in str(error.value)


@pytest.mark.parametrize("server", ["my own", "file:///town.osm", "http://", "http://[bad"])
def test_a_server_must_be_a_web_address(server):
    with pytest.raises(GeoTopoError, match="must be an address"):
        client.server_address(server)


def test_a_socks_proxy_carries_the_request(body):
    """The mock proxy accepts any SOCKS5 connection, and answers the request itself."""
    with overpass((200, body, {})) as proxy, overpass((500, b"", {})) as server:
        handle = proxy.RequestHandlerClass.handle

        def greet_first(self):
            for size, reply in (3, b"\5\0"), (10, b"\5\0\0\1" + bytes(6)):
                self.rfile.read(size)
                self.wfile.write(reply)
            handle(self)

        proxy.RequestHandlerClass.handle = greet_first
        read_osm(extent=EXTENT, server=server.address, proxy=proxy.address.replace("http", "socks5h"))
    assert (len(proxy.requests), len(server.requests)) == (1, 0)
