"""The photo paper's 1,296 visual values: gradients, a colour correlogram and wavelet texture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ..io.atomic import PathLike
from ..progress import QUIET, Progress
from ..utils.parallel import in_threads
from .decode import Unreadable, open_upright

SIZE = 1296
_SIDE = 128
_CELLS, _ORIENTATIONS = 8, 16
_HUES, _SATURATIONS, _VALUES = 9, 2, 2
_DISTANCES = (1, 3, 5, 7)
_WAVELET_LEVELS = 3


def describe(paths: Sequence[PathLike | None], *, progress: Progress = QUIET) -> np.ndarray:
    """Return one float32 row for each photo. An unreadable file gets NaN and a warning."""
    values = np.full((len(paths), SIZE), np.nan, np.float32)

    def describe_file(row: int, progress: Progress) -> None:
        try:
            values[row] = describe_picture(open_upright(Path(paths[row] or ""), (_SIDE, _SIDE)))
        except Unreadable as reason:
            progress.warn(f"Skipped '{paths[row]}': {reason}")

    in_threads(describe_file, [row for row, path in enumerate(paths) if path], progress)
    return values


def describe_picture(picture: Image.Image) -> np.ndarray:
    picture = picture.convert("RGB").resize((_SIDE, _SIDE))
    grey = np.asarray(picture.convert("L"), np.float32) / 255
    parts = gradient_histograms(grey), correlogram(np.asarray(picture.convert("HSV"))), wavelet_texture(grey)
    return np.concatenate(parts, dtype=np.float32)


def gradient_histograms(grey: np.ndarray) -> np.ndarray:
    """HOG: 8 x 8 cells of 16 unsigned orientations, normalised in blocks of 2 x 2 cells."""
    down, across = np.gradient(grey)
    strength, turn = np.hypot(down, across).ravel(), np.arctan2(down, across).ravel() / np.pi * _ORIENTATIONS
    row, column = np.indices(grey.shape).reshape(2, -1) * _CELLS // len(grey)
    first, below = (row * _CELLS + column) * _ORIENTATIONS, np.floor(turn).astype(int)
    size = _CELLS**2 * _ORIENTATIONS
    cells = np.bincount(first + below % _ORIENTATIONS, strength * (1 + below - turn), size)
    cells += np.bincount(first + (below + 1) % _ORIENTATIONS, strength * (turn - below), size)
    blocks = cells.reshape(_CELLS // 2, 2, _CELLS // 2, 2, _ORIENTATIONS)
    # The 1 keeps the noise in a clear sky from being blown up to a pattern.
    return (blocks / np.sqrt((blocks**2).sum(axis=(1, 3, 4), keepdims=True) + 1)).ravel()


def correlogram(hsv: np.ndarray) -> np.ndarray:
    """Return, for 4 distances and 36 colours, how often the pixel that far away has the same colour."""
    hue, saturation, value = np.moveaxis(hsv.astype(int) * (_HUES, _SATURATIONS, _VALUES) // 256, -1, 0)
    colours, count = (hue * _SATURATIONS + saturation) * _VALUES + value, _HUES * _SATURATIONS * _VALUES
    chances = []
    for distance in _DISTANCES:
        here = np.concatenate([colours[distance:].ravel(), colours[:, distance:].ravel()])
        there = np.concatenate([colours[:-distance].ravel(), colours[:, :-distance].ravel()])
        pairs = np.bincount(here, minlength=count) + np.bincount(there, minlength=count)
        chances.append(2 * np.bincount(here[here == there], minlength=count) / np.maximum(pairs, 1))
    return np.concatenate(chances)


def wavelet_texture(grey: np.ndarray) -> np.ndarray:
    """Return the mean and the standard deviation of the magnitudes in 64 Haar wavelet packet bands."""
    bands = grey[None]
    for _ in range(2 * _WAVELET_LEVELS):
        even, odd = bands[:, ::2], bands[:, 1::2]
        bands = np.concatenate([even + odd, even - odd]).transpose(0, 2, 1) / np.sqrt(2)
    return np.concatenate([np.abs(bands).mean(axis=(1, 2)), np.abs(bands).std(axis=(1, 2))])
