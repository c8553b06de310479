"""Decode a photo file into an upright RGB image, or raise `Unreadable` with the reason."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ..defaults.photos import MAX_FILE_BYTES, MAX_PIXELS
from ..errors import GeoTopoError

SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".heic", ".heif", ".hif")
# Only the tags of these are read.
RAW_SUFFIXES = (".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".raf", ".orf", ".rw2", ".pef", ".srw")
NOT_FOUND = "file not found"

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
# With smaller margins, reduced decoding blurs a detailed picture enough to miss `MIN_COSINE`.
_DRAFT_MARGIN, _REDUCING_GAP = 1.25, 3.0
_TOO_LARGE = f"more than {MAX_PIXELS // 10**6} megapixels"


class Unreadable(GeoTopoError):
    """A file is not a usable photo. The message is the reason alone, so that reasons can be counted."""


def open_upright(photo: str | Path | bytes, size: tuple[int, int], *, reduced: bool = True) -> Image.Image:
    """Return the whole image, upright and stretched to (width, height).

    With `reduced`, a JPEG is decoded at a smaller scale and whole blocks of pixels are averaged first.
    """
    with opened(photo) as image:
        box = None
        if reduced and image.format in ("JPEG", "MPO"):
            _, box = image.draft(None, (round(_DRAFT_MARGIN * max(size)),) * 2) or (None, None)
        image.load()
        turn = _UPRIGHT.get(_orientation(image))
        picture, gap = _rgb(image), _REDUCING_GAP if reduced else None
        if turn is None:
            return picture.resize(size, Image.Resampling.BICUBIC, box, gap)
        if box is None or box[2:] == picture.size:
            return picture.transpose(turn).resize(size, Image.Resampling.BICUBIC, None, gap)
        # The last row or column of this reduced frame is only partly picture, so it is cut before turning.
        unturned = size[::-1] if is_sideways(image) else size
        return picture.resize(unturned, Image.Resampling.BICUBIC, box, gap).transpose(turn)


@contextmanager
def opened(photo: str | Path | bytes) -> Iterator[Image.Image]:
    """Open an image and read only its header. Any error in the block becomes `Unreadable`."""
    formats = _formats()
    with as_unreadable():
        source = io.BytesIO(photo) if isinstance(photo, bytes) else _plain_file(photo)
        with Image.open(source, formats=formats) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Unreadable(_TOO_LARGE)
            yield image


def read_photo(path: str | Path, size: int = -1, *, allow_raw: bool = False) -> bytes:
    """Return the bytes of a file, or the first `size` of them."""
    with as_unreadable(), _plain_file(path, allow_raw).open("rb") as stream:
        return stream.read(size)


def exif_of(image: Image.Image) -> Image.Exif:
    """Return the EXIF tags, or none if they are damaged."""
    try:
        return image.getexif()
    except Exception:  # Pillow's parser raises many kinds
        return Image.Exif()


def is_sideways(image: Image.Image) -> bool:
    return _orientation(image) in _SIDEWAYS


def _orientation(image: Image.Image) -> int:
    return exif_of(image).get(ExifTags.Base.Orientation, 1)


def _plain_file(path: str | Path, allow_raw: bool = False) -> Path:
    if not path:
        raise Unreadable("no path")
    if "://" in str(path):
        raise Unreadable("a web address, not a file")
    file = Path(path)
    if not file.is_file():
        raise Unreadable(NOT_FOUND)
    if file.suffix.lower() in RAW_SUFFIXES and not allow_raw:
        raise Unreadable("a RAW file, whose pixels are not read")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise Unreadable(f"larger than {MAX_FILE_BYTES // 10**9} GB")
    return file


@contextmanager
def as_unreadable() -> Iterator[None]:
    """Turn the errors of reading and decoding into `Unreadable`."""
    try:
        yield
    except (Unreadable, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise Unreadable(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise Unreadable("not a JPEG, PNG, WebP, TIFF or HEIC picture") from None
    except Exception as error:  # the decoders raise many kinds on damaged files
        refusal = isinstance(error, OSError) and error.strerror
        raise Unreadable(refusal.lower() if refusal else "truncated or damaged") from error


@cache
def _formats() -> tuple[str, ...]:
    from pillow_heif import register_heif_opener

    register_heif_opener()
    return "JPEG", "PNG", "WEBP", "TIFF", "HEIF"


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":
        # Pillow would clip deep greys at 255.
        grey = np.nan_to_num(np.asarray(image))
        white = next((top for top in (1, 255) if grey.max() <= top and "16" not in image.mode), 65535)
        image = Image.fromarray(np.clip(grey * np.float32(255 / white) + 0.5, 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
