"""Download an extent from an Overpass server, within the rules that its manual sets for the public ones."""

import gzip
import hashlib
import math
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import requests

from ..defaults.osm import CACHE_DAYS, MAX_DOWNLOAD_KM2, OVERPASS_SERVER, SERVER_VARIABLE
from ..errors import GeoTopoError
from ..io.atomic import atomic_path
from ..progress import Progress
from ..utils.folders import cache_folder
from .formats import Bounds

# The server's own default time limit. A query that asks for more is more often turned away.
_QUERY_S = 180
# Timeouts. A query may first wait 15 s for a slot, and nothing is sent until it has run.
_CONNECT_S, _READ_S = 20, _QUERY_S + 45
# 429 says that our slots are in use, and 504 that the server is full.
_BUSY_STATUSES = (429, 502, 503, 504)
# Overpass also says so in a web page with status 200, as when it has just seen the same query.
_BUSY_PAGE = re.compile("too busy|rate_limited|duplicate_query|Dispatcher_Client")
# The waits between tries. The operators of the public server ask for 30 s.
_PAUSES_S, _MAX_PAUSE_S = (30.0, 60.0, 120.0), 600
# How often Cancel is looked for.
_POLL_S = 0.2
_DEGREE_KM = 111.195
# The size is not announced. The bar is half full at that of a small city.
_USUAL_BYTES = 30e6


class _ServerBusy(Exception):
    """Try again. The arguments are the cause and the server's Retry-After header."""


def server_address(server: str | None) -> str:
    """Return the URL that queries go to. Servers are often named without "/api/interpreter"."""
    address = (server or "").strip() or os.environ.get(SERVER_VARIABLE, "").strip() or OVERPASS_SERVER
    if not re.match(r"https?://[^/\s\[]|https?://\[[\w:.]+\]", address, re.IGNORECASE):
        raise GeoTopoError(f"The Overpass server must be an address like {OVERPASS_SERVER}, not '{address}'.")
    parts = urlsplit(address)
    path = parts.path.rstrip("/") or "/api"
    return parts._replace(path=f"{path}/interpreter" if path.endswith("/api") else path).geturl()


@contextmanager
def download(
    extent: Bounds, selectors: Sequence[str], server: str | None, proxy: str | None, progress: Progress
) -> Iterator[Path]:
    """Yield a file of what `selectors`, such as 'way["highway"]', find. An error uncaches it."""
    address, query = server_address(server), _make_query(extent, selectors)
    folder = cache_folder() / "overpass"
    path = folder / f"{hashlib.sha256(f'{address} {query}'.encode()).hexdigest()[:16]}.osm.gz"
    for earlier in folder.glob("*.osm.gz"):
        with suppress(OSError):
            if _is_expired(earlier):
                earlier.unlink()
    if path.exists() and not _is_expired(path):
        day = time.strftime("%Y-%m-%d", time.localtime(path.stat().st_mtime))
        progress.log(f"Using the download of {day}. For a new one, delete {path}")
    else:
        _download_with_retries(address, query, proxy, path, progress)
    try:
        yield path
    except GeoTopoError:
        path.unlink(missing_ok=True)
        raise


def _is_expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > CACHE_DAYS * 86_400


def _make_query(extent: Bounds, selectors: Sequence[str]) -> str:
    west, south, east, north = extent
    height = math.degrees(math.sin(math.radians(north)) - math.sin(math.radians(south)))
    if (area := (east - west) * height * _DEGREE_KM**2) > MAX_DOWNLOAD_KM2:
        raise GeoTopoError(
            f"The extent covers {area:,.0f} km², and a download may cover {MAX_DOWNLOAD_KM2} km². "
            "Choose a smaller one, or give it with the region's .osm.pbf file, from Geofabrik for example."
        )
    found = "".join(f"{selector}({south:.7f},{west:.7f},{north:.7f},{east:.7f});" for selector in selectors)
    return f"[out:xml][timeout:{_QUERY_S}];({found});out body qt;>;out skel qt;"


def _download_with_retries(
    address: str, query: str, proxy: str | None, path: Path, progress: Progress
) -> None:
    # An address may hold a key or a password, and the log goes into reports.
    host = urlsplit(address).hostname
    progress.log(f"Downloading from the Overpass server {host}.")
    for pause in *_PAUSES_S, math.inf:
        try:
            with atomic_path(path) as draft, gzip.open(draft, "wb", compresslevel=1) as file:
                chunks = _post(address, query, proxy)
                while chunk := _next_chunk(chunks, progress):
                    file.write(chunk)
                    progress((size := file.tell()) / (size + _USUAL_BYTES))
                progress.log(f"Downloaded {file.tell() / 1e6:,.1f} MB. It is kept for {CACHE_DAYS} days.")
            return
        except _ServerBusy as busy:
            cause, retry_after = busy.args
        if (pause := max(pause, int(retry_after) if retry_after.isdecimal() else 0)) > _MAX_PAUSE_S:
            raise GeoTopoError(
                f"The Overpass server {host} {cause}. Try again later, or choose another server."
            )
        progress.log(f"The server {cause}. Trying again in {pause:g} s.")
        for _ in range(math.ceil(pause / _POLL_S)):
            progress.check()
            time.sleep(min(_POLL_S, pause))


def _next_chunk(chunks: Iterator[bytes], progress: Progress) -> bytes:
    """Fetch on another thread, so that Cancel works while the server is silent. The end is b""."""
    chunk: Future[bytes] = Future()

    def fetch() -> None:
        try:
            chunk.set_result(next(chunks, b""))
        except Exception as error:
            chunk.set_exception(error)

    progress.check()
    # An executor's thread would keep Python from exiting until the server answers.
    threading.Thread(target=fetch, name="geotopo-download", daemon=True).start()
    while not wait([chunk], _POLL_S).done:
        progress.check()
    return chunk.result()


def _post(address: str, query: str, proxy: str | None) -> Iterator[bytes]:
    from .. import __version__

    host = urlsplit(address).hostname
    try:
        with requests.post(
            address,
            {"data": query},
            headers={"User-Agent": f"GeoTopo/{__version__} (street types for QGIS and Python)"},
            proxies=None if proxy is None else {"http": proxy, "https": proxy, "all": proxy},
            timeout=(_CONNECT_S, _READ_S),
            stream=True,
        ) as reply:
            _check_reply(reply, host)
            yield from reply.iter_content(1 << 16)
    except requests.exceptions.ChunkedEncodingError:
        raise _ServerBusy("broke off", "") from None
    except requests.RequestException as error:
        # The error's own text may hold the proxy's password.
        raise GeoTopoError(
            f"Could not reach the Overpass server {host} ({type(error).__name__}). "
            "Check the connection and the proxy settings, or choose another server."
        ) from None


def _check_reply(reply: requests.Response, host: str | None) -> None:
    status, is_page = reply.status_code, "html" in reply.headers.get("Content-Type", "")
    if status in _BUSY_STATUSES or (is_page and _BUSY_PAGE.search(reply.text)):
        raise _ServerBusy(f"is busy (status {status})", reply.headers.get("Retry-After", ""))
    if status in (403, 406):
        raise GeoTopoError(
            f"The server {host} refuses requests from this program or this network (status {status}). "
            "Choose another Overpass server, or give an .osm.pbf file, from Geofabrik for example."
        )
    if status != 200 or is_page:
        text = re.sub(r"<[^<>]*>", " ", reply.text[:5000].rpartition("Error</strong>:")[2])
        raise GeoTopoError(
            f"The server {host} sent no map data (status {status}): '{' '.join(text.split())[:200]}'. "
            "Check that the address is that of an Overpass server."
        )
