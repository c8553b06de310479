"""Small OpenStreetMap files on the equator, drawn in metres, and an Overpass server of our own."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs
from xml.sax.saxutils import quoteattr

import shapely

from geotopo_core.geodesy.ground import ground_lengths

DEGREE_M = 111_195


def road(name=None, highway="residential", **tags):
    return {"highway": highway, **({"name": name} if name else {}), **tags}


def ring(x, y, width, height):
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]


def degrees(*metres):
    return tuple(each / DEGREE_M for each in metres)


def tagged(tags):
    return "".join(f"<tag k={quoteattr(key)} v={quoteattr(value)}/>" for key, value in tags.items())


def extract(folder, ways, places=(), *, relations=(), cut=None, declared=True, lacking=()):
    """Ways are metres and tags, numbered from 1. A relation is its outer ways, its inner ways and its tags.

    A place is tags, or metres and tags. Nodes are in no order, and those outside the box `cut` are left out.
    """
    ids = {xy: 1000 - n for n, xy in enumerate(dict.fromkeys(xy for path, _ in ways for xy in path))}
    nodes = [(number, xy, {}) for xy, number in ids.items() if xy not in lacking]
    nodes += [(2000 + n, *(one if type(one) is tuple else ((5, 5), one))) for n, one in enumerate(places)]
    text = [
        f'<node id="{number}" lon="{x / DEGREE_M:.7f}" lat="{y / DEGREE_M:.7f}">{tagged(tags)}</node>'
        for number, (x, y), tags in nodes
        if not cut or shapely.intersects_xy(shapely.box(*cut), x, y)
    ]
    if cut and declared:
        text.insert(0, '<bounds minlon="{}" minlat="{}" maxlon="{}" maxlat="{}"/>'.format(*degrees(*cut)))
    for number, (path, tags) in enumerate(ways, 1):
        steps = "".join(f'<nd ref="{ids[xy]}"/>' for xy in path)
        text.append(f'<way id="{number}">{steps}{tagged(tags)}</way>')
    for number, (outer, inner, tags) in enumerate(relations, 1):
        roles = [(way, "outer") for way in outer] + [(way, "inner") for way in inner]
        members = "".join(f'<member type="way" ref="{way}" role="{role}"/>' for way, role in roles)
        text.append(f'<relation id="{number}">{members}{tagged({"type": "multipolygon", **tags})}</relation>')
    path = folder / "town.osm"
    path.write_text(f'<?xml version="1.0"?>\n<osm version="0.6">{"".join(text)}</osm>', encoding="utf-8")
    return path


def segments(streets):
    metres = ground_lengths(streets.geometry, streets.crs).round(-1)
    ids = [sorted(int(one.split("/")[1]) for one in text.split(";")) for text in streets.texts("osm_ids")]
    return sorted(zip(streets.texts("name"), streets.texts("road_class"), ids, metres.tolist(), strict=True))


def square_metres(layer):
    return (shapely.area(layer.geometry) * DEGREE_M**2).tolist()


@contextmanager
def overpass(*replies):
    """A server on this machine. A reply is a status, a body and headers, or a function of the request.

    The last reply is repeated. The server has its `address`, and the `requests` that it got.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.query = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["data"][0]
            reply = replies[min(len(server.requests), len(replies) - 1)]
            server.requests.append(self)
            if callable(reply):
                reply(self)
                return
            status, body, headers = reply
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
