"""Download an extent from an Overpass server, within the rules that its manual sets for the public ones."""

import gzip
import hashlib
import math
import os
import queue
import re
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from ...defaults.osm import CACHE_DAYS, MAX_DOWNLOAD_KM2, OVERPASS_SERVER, SERVER_VARIABLE
from ...errors import GeoTopoError
from ...io.atomic import atomic_path
from ...progress import Progress
from ...utils.folders import cache_folder
from .elements import Bounds

# The server's own default. It turns a query away the sooner, the more time that asks for.
_QUERY_S = 180
# A query may first wait 15 s for a slot, and nothing is sent until it has run.
_CONNECT_S, _SILENCE_S = 20, _QUERY_S + 45
# 429 says that our slots are in use, and 504 that the server is full. Its operators ask for 30 s of peace.
_BUSY = (429, 502, 503, 504)
_PAUSES_S = (30.0, 60.0, 120.0)
_LONGEST_PAUSE_S = 600
_POLL_S = 0.2
_DEGREE_KM = 111.195
# The size is not announced. The bar is half full at that of a small city.
_USUAL_BYTES = 30e6


class _Busy(Exception):
    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.pause = int(retry_after) if retry_after.isdecimal() else 0


def server_address(server: str | None) -> str:
    """The address that queries go to. Servers are often named without their last part."""
    address = (server or "").strip() or os.environ.get(SERVER_VARIABLE, "").strip() or OVERPASS_SERVER
    if not re.match(r"https?://[^/\s\[]|https?://\[[\w:.]+\]", address, re.IGNORECASE):
        raise GeoTopoError(f"The Overpass server must be an address like {OVERPASS_SERVER}, not '{address}'.")
    parts = urlsplit(address)
    path = parts.path.rstrip("/") or "/api"
    return parts._replace(path=f"{path}/interpreter" if path.endswith("/api") else path).geturl()


@contextmanager
def downloaded(
    extent: Bounds, selectors: Sequence[str], server: str | None, proxy: str | None, progress: Progress
) -> Iterator[Path]:
    """A file of what `selectors`, such as 'way["highway"]', find. It is kept unless the block refuses it."""
    _check_area(extent)
    address, query = server_address(server), _query(extent, selectors)
    folder = cache_folder() / "overpass"
    path = folder / f"{hashlib.sha256(f'{address} {query}'.encode()).hexdigest()[:16]}.osm.gz"
    for earlier in folder.glob("*.osm.gz"):
        with suppress(OSError):
            if _is_old(earlier):
                earlier.unlink()
    if path.exists() and not _is_old(path):
        day = time.strftime("%Y-%m-%d", time.localtime(path.stat().st_mtime))
        progress.log(f"Using the download of {day}. For a new one, delete {path}")
    else:
        _download(address, query, proxy, path, progress)
    try:
        yield path
    except GeoTopoError:
        path.unlink(missing_ok=True)
        raise


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > CACHE_DAYS * 86_400


def _check_area(extent: Bounds) -> None:
    west, south, east, north = extent
    height = math.degrees(math.sin(math.radians(north)) - math.sin(math.radians(south)))
    if (area := (east - west) * height * _DEGREE_KM**2) > MAX_DOWNLOAD_KM2:
        raise GeoTopoError(
            f"The extent covers {area:,.0f} km², and a download may cover {MAX_DOWNLOAD_KM2} km². "
            "Choose a smaller one, or give it with the region's .osm.pbf file, from Geofabrik for example."
        )


def _query(extent: Bounds, selectors: Sequence[str]) -> str:
    west, south, east, north = extent
    found = "".join(f"{selector}({south:.7f},{west:.7f},{north:.7f},{east:.7f});" for selector in selectors)
    return f"[out:xml][timeout:{_QUERY_S}];({found});out body qt;>;out skel qt;"


def _download(address: str, query: str, proxy: str | None, path: Path, progress: Progress) -> None:
    # An address may hold a key or a password, and the log goes into reports.
    host = urlsplit(address).hostname
    progress.log(f"Downloading from the Overpass server {host}.")
    for pause in *_PAUSES_S, math.inf:
        try:
            with atomic_path(path) as draft, gzip.open(draft, "wb", compresslevel=1) as file:
                size = _receive(address, query, proxy, file, progress)
            progress.log(f"Downloaded {size / 1e6:,.1f} MB. It is kept for {CACHE_DAYS} days.")
            return
        except _Busy as busy:
            if (pause := max(pause, busy.pause)) > _LONGEST_PAUSE_S:
                raise GeoTopoError(
                    f"The Overpass server {host} {busy}. Try again later, or choose another server."
                ) from None
            progress.log(f"The server {busy}. Trying again in {pause:g} s.")
            until = time.monotonic() + pause
            while time.monotonic() < until:
                progress(0)
                time.sleep(min(_POLL_S, pause))


def _receive(address: str, query: str, proxy: str | None, file: Any, progress: Progress) -> int:
    """Wait on another thread, since the server may say nothing for minutes and a cancel must be felt."""
    chunks: queue.SimpleQueue[bytes | Exception | None] = queue.SimpleQueue()
    stopped, size = threading.Event(), 0

    def fetch() -> None:
        try:
            with closing(_reply(address, query, proxy)) as reply:
                for chunk in reply:
                    if stopped.is_set():
                        return
                    chunks.put(chunk)
            chunks.put(None)
        except Exception as error:
            chunks.put(error)

    progress(0)
    threading.Thread(target=fetch, name="geotopo-download", daemon=True).start()
    try:
        while True:
            progress(size / (size + _USUAL_BYTES))
            with suppress(queue.Empty):
                if (chunk := chunks.get(timeout=_POLL_S)) is None:
                    return size
                if isinstance(chunk, Exception):
                    raise chunk
                size += file.write(chunk)
    finally:
        stopped.set()


def _reply(address: str, query: str, proxy: str | None) -> Generator[bytes, None, None]:
    from ... import __version__

    host = urlsplit(address).hostname
    try:
        with requests.post(
            address,
            {"data": query},
            headers={"User-Agent": f"GeoTopo/{__version__} (street types for QGIS and Python)"},
            proxies=None if proxy is None else {"http": proxy, "https": proxy, "all": proxy},
            timeout=(_CONNECT_S, _SILENCE_S),
            stream=True,
        ) as reply:
            # Overpass's errors are web pages, and may have the status 200.
            is_page = "html" in reply.headers.get("Content-Type", "")
            if reply.status_code in _BUSY or (is_page and re.search("too busy|rate_limited", reply.text)):
                raise _Busy(f"is busy (status {reply.status_code})", reply.headers.get("Retry-After", ""))
            if reply.status_code != 200 or is_page:
                said = " ".join(
                    re.sub(r"<[^<>]*>", " ", reply.text[:5000].rpartition("Error</strong>:")[2]).split()
                )
                raise GeoTopoError(
                    f"The server {host} sent no map data (status {reply.status_code}): '{said[:200]}'. "
                    "Check that the address is that of an Overpass server."
                )
            yield from reply.iter_content(1 << 16)
    except requests.exceptions.ChunkedEncodingError:
        raise _Busy("broke off") from None
    except requests.RequestException as error:
        # Its own words may hold the proxy's password.
        kind = type(error).__name__
        raise GeoTopoError(
            f"Could not reach the Overpass server {host} ({kind}). "
            "Check the connection and the proxy settings, or choose another server."
        ) from None
