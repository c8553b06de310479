"""Small copies of photos for the report."""

from io import BytesIO
from pathlib import Path

from PIL import ImageOps

from ..defaults.maps import THUMBNAIL_PIXELS
from ..photos.decode import is_sideways, open_upright, opened


def thumbnail(path: Path) -> bytes:
    """The middle of the upright picture as a square JPEG, with none of its metadata."""
    with opened(path) as image:
        size = image.size[::-1] if is_sideways(image) else image.size
    width, height = (min(round(THUMBNAIL_PIXELS * side / min(size)), 8 * THUMBNAIL_PIXELS) for side in size)
    picture = ImageOps.fit(open_upright(path, (width, height)), (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    picture.info.clear()
    buffer = BytesIO()
    picture.save(buffer, "JPEG", quality=80)
    return buffer.getvalue()
