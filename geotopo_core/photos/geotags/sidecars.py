"""Read the XMP sidecars beside a photo, and the JSON file that Google Takeout writes for it.

In Takeout, IMG.jpg has IMG.jpg.json, IMG.json, or IMG.jpg.SUFFIX.json with a suffix that depends on the
language. Names are cut to 46 characters, and those that then collide are numbered: IMG(1).jpg has
IMG.jpg(1).json. An edited copy, such as IMG-edited.jpg, has no file of its own.
"""

import datetime
import json
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..decode import Unreadable
from .metadata import Metadata, typed_texts
from .tags import Tags, open_tags, parse_xmp

_MAX_BYTES = 16 << 20
_MAX_NAME_LENGTH = 46
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
# With any other word after the hyphen, a copy must show that it has the original's time.
_EDITED = (
    "edited|effects|smile|mix|bearbeitet|modifié|editado|editada|ha editado|editat|modificato|bewerkt"
    "|edytowane|redigerad|redigert|redigeret|muokattu|upraveno|szerkesztve|düzenlendi"
    "|измененный|編集済み|수정됨|已修改|已編輯"
)


class Sidecars:
    """The sidecars in one folder, which are found whatever their letter case."""

    def __init__(self, folder: Path) -> None:
        self._files: dict[str, Path] = {}
        with suppress(OSError, ValueError):
            self._files = {_fold(path.name): path for path in folder.iterdir()}
        # Takeout's files, by the name that they start with and by their number.
        self._takeout: dict[str, dict[str, Path]] = defaultdict(dict)
        for name, path in sorted(self._files.items()):
            if name.endswith(".json"):
                base, number = _split_number(name.removesuffix(".json"))
                self._takeout[base][number] = path
                if "." in (without_suffix := base.rpartition(".")[0]):
                    self._takeout[without_suffix].setdefault(number, path)

    def xmp_of(self, photo: Path) -> list[Path]:
        """Return photo.jpg.xmp, as darktable, digiKam and Immich name it, and photo.xmp, as Adobe does."""
        names = _fold(f"{photo.name}.xmp"), _fold(f"{photo.stem}.xmp")
        return [self._files[name] for name in names if name in self._files]

    def read_metadata(self, photo: str) -> Metadata:
        """Read a photo's tags, and then its sidecars, which overrule them since they hold later edits."""
        try:
            with open_tags(photo) as tags:
                metadata = Metadata.of(tags)
        except Unreadable as reason:
            metadata = Metadata(unreadable=str(reason))
        if not photo:
            return metadata
        path = Path(photo)
        if record := self._takeout_record(_fold(path.name), metadata.taken):
            metadata = metadata.overruled_by(record)
        for sidecar in self.xmp_of(path)[::-1]:
            metadata = metadata.overruled_by(Metadata.of(Tags(parse_xmp(read_sidecar(sidecar)))))
        return metadata

    def _takeout_record(self, name: str, taken: str) -> Metadata | None:
        """Return the record of the photo with this lower-case file name, whose own tags give `taken`."""
        stem, _, extension = name.rpartition(".")
        if record := self._find_original(stem, extension, taken):
            return record
        stem, number = _split_number(stem)
        original, _, word = stem.rpartition("-")
        record = self._find_original(original + number, extension, taken) if word[:1].isalpha() else None
        same_time = record and taken and record.taken[:19] == taken[:19]
        return record if same_time or word in _EDITED.split("|") else None

    def _find_original(self, stem: str, extension: str, taken: str) -> Metadata | None:
        # The photo may have had its "(1)" before it was uploaded.
        for base, number in dict.fromkeys([(stem, ""), _split_number(stem)]):
            name = f"{base}.{extension}"
            cut = name[:_MAX_NAME_LENGTH], name.encode()[:_MAX_NAME_LENGTH].decode(errors="ignore")
            for key in dict.fromkeys([name, *cut, base]):
                lost_its_number = stem.endswith(")") and not number and not key.startswith(stem)
                if key not in self._takeout or lost_its_number:
                    continue
                # Other photos' names may have been cut to the same letters.
                files, is_cut = self._takeout[key], not key.startswith(base)
                title = base if is_cut else ""
                records = {n: _parse(path, taken, title) for n, path in files.items()}
                own = {n: record for n, record in records.items() if record}
                if len(own) == 1 < len(files) and not number and is_cut:
                    return own.popitem()[1]
                if number in own:
                    return own[number]
        return None


def read_sidecar(sidecar: Path) -> bytes:
    """Return the file's bytes, or none if it is missing, unreadable or too large for a sidecar."""
    with suppress(OSError):
        if sidecar.is_file() and sidecar.stat().st_size <= _MAX_BYTES:
            return sidecar.read_bytes()
    return b""


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _split_number(stem: str) -> tuple[str, str]:
    base, number = re.fullmatch(_NUMBERED, stem).groups("")  # type: ignore[union-attr]
    return base, number


def _parse(path: Path, shown: str, title: str) -> Metadata | None:
    """Return what Takeout knows of a photo, unless the file is damaged or has another `title`."""
    try:
        record = json.loads(read_sidecar(path))
        places = [record.get(name) or {} for name in ("geoData", "geoDataExif")]
        pairs = [(float(place.get("longitude", 0)), float(place.get("latitude", 0))) for place in places]
        seconds = int((record.get("photoTakenTime") or {}).get("timestamp", 0))
        taken = _in_local_time(seconds, shown) if seconds > 0 else ""
    except (ValueError, TypeError, AttributeError, OverflowError, OSError):
        return None
    # Titles are compared by letters and digits alone, since Takeout replaces punctuation in names of files.
    stated, wanted = (re.sub(r"[\W_]", "", _fold(str(text))) for text in (record.get("title") or "", title))
    if not (stated.startswith(wanted) or wanted.startswith(stated)):
        return None
    # Takeout writes 0, 0 for no location.
    found = tuple(pair for pair in pairs if any(pair) and abs(pair[0]) <= 180 and abs(pair[1]) <= 90)
    return Metadata(found, taken=taken, captions=typed_texts([str(record.get("description") or "")]))


def _in_local_time(seconds: int, shown: str) -> str:
    """Format a Unix time, in the zone of the camera's clock if the time `shown` is the same moment."""
    moment = datetime.datetime.fromtimestamp(seconds, datetime.UTC)
    with suppress(ValueError):
        ahead = datetime.datetime.fromisoformat(shown[:19]).replace(tzinfo=datetime.UTC) - moment
        if ahead.total_seconds() % 900 == 0 and abs(ahead) <= datetime.timedelta(hours=14):
            moment = moment.astimezone(datetime.timezone(ahead))
    return moment.isoformat()
