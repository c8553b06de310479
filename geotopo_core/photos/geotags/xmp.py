"""Parse an XMP packet into lists of texts, by names such as "exif:gpslatitude"."""

from contextlib import suppress
from xml.etree import ElementTree  # nosec B405 (a packet with a document type is passed over)

# XMP's properties go by the last part of their namespace's address, which is steadier than its prefix.
_PREFIXES = {"elements/1.1": "dc", "exif/1.0": "exif", "drone-dji/1.0": "dji", "photoshop/1.0": "photoshop"}
_PREFIXES |= {"lightroom/1.0": "lr", "ns/1.0": "digikam", "photo/1.0": "windows", "xap/1.0": "xmp"}

Xmp = dict[str, list[str]]


def parse_xmp(packet: str | bytes) -> Xmp:
    """Return the texts of the photo's properties, whether they are attributes, elements or lists."""
    text = (packet if isinstance(packet, str) else bytes(packet).decode(errors="replace")).replace("\0", "")
    found: Xmp = {}
    # A document type could define entities that expand without end.
    if "<!DOCTYPE" in text:
        return found
    with suppress(ElementTree.ParseError):
        root = ElementTree.fromstring(text[text.find("<") : text.rfind(">") + 1])  # nosec B314 (as above)
        # Deeper descriptions are those of faces, or of other documents that went into this one.
        for description in (*root.iterfind("{*}Description"), *root.iterfind("{*}RDF/{*}Description")):
            found |= {_prefixed_name(name): [value] for name, value in description.items()}
            for child in description:
                found[_prefixed_name(child.tag)] = list(filter(str.strip, child.itertext())) or [""]
    return found


def _prefixed_name(tag: str) -> str:
    namespace, _, name = tag.lower().rpartition("}")
    return f"{_PREFIXES.get('/'.join(namespace.rstrip('/').split('/')[-2:]))}:{name}"
