"""Export located photos' positions as XMP sidecars."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ..defaults.locator import CONFIRMED, NO_EVIDENCE
from ..defaults.streets import MAX_RADIUS_M
from ..errors import GeoTopoError
from ..io.atomic import atomic_path
from ..io.guesses import radii, reviewed
from ..io.layer import RADIUS, LayerLike
from ..photos.geotags.metadata import GUESS_MARK, Metadata
from ..photos.geotags.sidecars import Sidecars, read_sidecar
from ..photos.geotags.tags import Tags, parse_xmp
from ..photos.layers import PATH, photo_layer, texts_or_blanks
from ..progress import QUIET, Progress
from ..render.style.photos import BASIS
from .photo_points import Located
from .reading import points_of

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


@dataclass(frozen=True)
class Export:
    """The sidecars that were `written`, and the reason for each photo that was `skipped`."""

    written: list[Path]
    skipped: dict[str, str]


def export_locations(
    located: Located | LayerLike, *, max_radius: float = MAX_RADIUS_M, progress: Progress = QUIET
) -> Export:
    """Write photo.jpg.xmp beside each photo whose guess is confirmed, moved or sure.

    No photo is changed, and no other program's sidecar. A guess that is not confirmed is marked as one, so
    that GeoTopo never takes it for a known location.

    Parameters
    ----------
    located : Located or layer
        From `locate_photos`, perhaps corrected in QGIS.
    max_radius : float
        The largest radius, in metres, of a guess that counts as sure. 0 exports only confirmed ones.
    progress : Progress
        Takes the log and the bar, and can cancel.

    Returns
    -------
    Export
        With the paths `written`, and the photos `skipped` with their reasons.

    Examples
    --------
    >>> from PIL import Image
    >>> Image.new("RGB", (8, 8)).save("kyoto.jpg")
    >>> import numpy as np
    >>> photos = gt.Layer("photos", columns={"file": np.array(["kyoto.jpg"]), "tags": np.array(["Kyoto"])})
    >>> [path.name for path in gt.export_locations(gt.locate_photos(None, photos), max_radius=1e6).written]
    ['kyoto.jpg.xmp']
    """
    if not max_radius >= 0:
        raise GeoTopoError(f"max_radius must be 0 or more metres, not {max_radius!r}.")
    layer = photo_layer(located, described=False)
    for field, lack in (RADIUS, "is not an output of 'Locate photos'"), (PATH, "names no photo files"):
        if field not in layer.columns:
            raise GeoTopoError(f"Layer '{layer.name}' {lack}: it has no field {field}.")
    lonlat, radius = points_of(layer, progress), radii(layer)
    basis = np.array(texts_or_blanks(layer, BASIS), object)
    confirmed = reviewed(layer) | ((basis == CONFIRMED) & (radius == 0))
    sure = (radius > 0) & (radius <= max_radius) & (basis != NO_EVIDENCE)
    rows = np.flatnonzero((confirmed | sure) & np.isfinite(lonlat[:, 0]))

    export, sidecars_in, paths = Export([], {}), cache(Sidecars), layer.texts(PATH)
    # Of two rows for one file, the one with the smaller radius is written.
    chosen = {paths[row]: row for row in rows[np.argsort(-radius[rows], kind="stable")].tolist()}
    for path, row in progress.each(sorted(chosen.items())):
        if reason := _reason_to_skip(path, sidecars_in(Path(path).parent), is_guess=radius[row] > 0):
            export.skipped[path] = reason
            continue
        target = Path(f"{path}.xmp")
        with atomic_path(target) as draft:
            draft.write_bytes(sidecar_for(lonlat[row, 0], lonlat[row, 1], radius[row]))
        export.written.append(target)
    progress.log(
        f"{len(export.written):,} sidecars are written. {np.count_nonzero((radius > 0) & ~sure):,} guesses "
        f"are neither confirmed nor within {max_radius:g} m."
    )
    for reason, count in Counter(export.skipped.values()).items():
        example = next(path for path, cause in export.skipped.items() if cause == reason)
        progress.warn(f"{count:,} photos, such as '{example}', get no sidecar: {reason}.")
    return export


def _reason_to_skip(path: str, sidecars: Sidecars, is_guess: bool) -> str | None:
    photo = Path(path)
    if not photo.is_file():
        return "the file is not there"
    if Path(f"{path}.xmp").is_symlink() or not all(map(_written_by_geotopo, sidecars.xmp_of(photo))):
        return "another program has written one"
    if is_guess and not math.isnan(sidecars.read_metadata(path).lonlat[0]):
        return "a guess would hide the location that they have"
    return None


def sidecar_for(lon: float, lat: float, radius_m: float) -> bytes:
    """Return an XMP packet. With a radius it is marked as a guess, which is never read back as a location."""
    latitude, longitude = _angle(lat, "NS"), _angle(lon, "EW")
    return _PACKET.format(
        latitude=latitude,
        longitude=longitude,
        method=f"{GUESS_MARK}{latitude} {longitude}" if radius_m else "MANUAL",
        error=f'\n   exif:GPSHPositioningError="{math.ceil(radius_m)}/1"' if radius_m else "",
    ).encode()


def _written_by_geotopo(sidecar: Path) -> bool:
    """Return whether GeoTopo wrote this sidecar, and no other program has changed it since."""
    content = read_sidecar(sidecar)
    tags = Tags(parse_xmp(content))
    radius = tags.text("exif:gpshpositioningerror").partition("/")[0] or "0"
    positions = Metadata.of(tags).positions if radius.isdecimal() else ()
    return any(content == sidecar_for(lon, lat, int(radius)) for lon, lat in positions)


def _angle(degrees: float, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60e6), 60_000_000)
    return f"{whole},{minutes / 1e6:.6f}{hemispheres[int(degrees < 0)]}"
