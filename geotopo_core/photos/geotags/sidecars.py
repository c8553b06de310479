"""Read the XMP sidecars and Google Takeout's JSON beside a photo, and write XMP sidecars."""

import math
import unicodedata
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..decode import Unreadable, as_unreadable
from .metadata import GUESS_MARK, Metadata
from .tags import Tags, parse_xmp, read_tags
from .takeout import TakeoutFolder

_MAX_BYTES = 16 << 20
_CONFIRMED = "MANUAL"
_PACKET = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="GeoTopo">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:exif="http://ns.adobe.com/exif/1.0/"
   exif:GPSVersionID="2.3.0.0"
   exif:GPSMapDatum="WGS-84"
   exif:GPSLatitude="{latitude}"
   exif:GPSLongitude="{longitude}"
   exif:GPSProcessingMethod="{method}"{error}/>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
"""


class Sidecars:
    """Finds the files beside photos, whatever their letter case. Each folder is listed once."""

    def __init__(self) -> None:
        self._files = cache(_list_files)
        self._takeout = cache(lambda folder: TakeoutFolder(self._files(folder), _read))

    def xmp_of(self, photo: Path) -> list[Path]:
        """Return photo.jpg.xmp, as darktable, digiKam and Immich name it, and photo.xmp, as Adobe does."""
        files = self._files(photo.parent)
        names = _fold(f"{photo.name}.xmp"), _fold(f"{photo.stem}.xmp")
        return [files[name] for name in names if name in files]

    def read_metadata(self, photo: str) -> Metadata:
        """Read a photo's tags, and then its sidecars, which overrule them since they hold later edits."""
        try:
            with as_unreadable():
                metadata = Metadata.of(read_tags(photo))
        except Unreadable as reason:
            metadata = Metadata(unreadable=str(reason))
        if not photo:
            return metadata
        path = Path(photo)
        if record := self._takeout(path.parent).find(_fold(path.name), metadata.taken):
            metadata = metadata.overruled_by(record)
        for sidecar in self.xmp_of(path)[::-1]:
            metadata = metadata.overruled_by(Metadata.of(Tags(parse_xmp(_read(sidecar)))))
        return metadata


def sidecar_for(lon: float, lat: float, radius_m: float) -> bytes:
    """Return an XMP packet. With a radius it is marked as a guess, which is never read back as a location."""
    latitude, longitude = _angle(lat, "NS"), _angle(lon, "EW")
    return _PACKET.format(
        latitude=latitude,
        longitude=longitude,
        method=f"{GUESS_MARK}{latitude} {longitude}" if radius_m else _CONFIRMED,
        error=f'\n   exif:GPSHPositioningError="{math.ceil(radius_m)}/1"' if radius_m else "",
    ).encode()


def written_by_geotopo(sidecar: Path) -> bool:
    """Return whether GeoTopo wrote this sidecar, and no other program has changed it since."""
    content = _read(sidecar)
    tags = Tags(parse_xmp(content))
    radius = tags.text("exif:gpshpositioningerror").partition("/")[0] or "0"
    positions = Metadata.of(tags).positions if radius.isdecimal() else ()
    return any(content == sidecar_for(lon, lat, int(radius)) for lon, lat in positions)


def _angle(degrees: float, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60e6), 60_000_000)
    return f"{whole},{minutes / 1e6:.6f}{hemispheres[int(degrees < 0)]}"


def _read(sidecar: Path) -> bytes:
    with suppress(OSError):
        if sidecar.is_file() and sidecar.stat().st_size <= _MAX_BYTES:
            return sidecar.read_bytes()
    return b""


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _list_files(folder: Path) -> dict[str, Path]:
    with suppress(OSError, ValueError):
        return {_fold(path.name): path for path in folder.iterdir()}
    return {}
