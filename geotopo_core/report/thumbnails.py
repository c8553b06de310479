"""Small copies of photos for the report."""

from io import BytesIO
from pathlib import Path

from PIL import ExifTags, ImageOps

from ..defaults.maps import THUMBNAIL_PIXELS
from ..photos.decode import exif_of, open_upright, opened

_SIDEWAYS = (5, 6, 7, 8)


def thumbnail(path: Path) -> bytes:
    """The middle of the upright picture as a square JPEG, with none of its metadata."""
    with opened(path) as image:
        size = image.size[::-1] if exif_of(image).get(ExifTags.Base.Orientation) in _SIDEWAYS else image.size
    width, height = (min(round(THUMBNAIL_PIXELS * side / min(size)), 8 * THUMBNAIL_PIXELS) for side in size)
    picture = ImageOps.fit(open_upright(path, (width, height)), (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    picture.info.clear()
    buffer = BytesIO()
    picture.save(buffer, "JPEG", quality=80)
    return buffer.getvalue()
