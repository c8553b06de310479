"""A made-up collection: sixteen spots, each with its own name and look, visited by many authors."""

import csv
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

NAMES = (
    "harbour", "cathedral", "market", "station", "museum", "bridge", "castle", "lighthouse",
    "stadium", "garden", "opera", "library", "beach", "tower", "square", "mill",
)  # fmt: skip
CHATTER = ("sunset", "family", "holiday", "nikon", "summer", "friends", "night", "travel")
GRID = np.array([(column, row) for row in range(4) for column in range(4)])
CITY = (24.9, 60.15) + GRID * (0.04, 0.02)
WORLD = (179.9999, -60) + GRID * (-90, 40)
WIDTH = 12


class Album(NamedTuple):
    lonlat: np.ndarray
    tags: list
    visual: np.ndarray
    authors: np.ndarray
    spot: np.ndarray


def album(n=320, seed=0, spots=CITY, named=0.8, scatter_m=30):
    """A share `named` of the photos is tagged with its spot's name."""
    rng = np.random.default_rng(seed)
    spot, authors = rng.integers(len(spots), size=n), rng.integers(n // 4 + 1, size=n)
    lonlat = spots[spot] + rng.normal(0, scatter_m / 111_000, (n, 2))
    lonlat[:, 0] = (lonlat[:, 0] + 180) % 360 - 180
    tags = [[str(rng.choice(CHATTER)), *([NAMES[at]] if rng.random() < named else [])] for at in spot]
    embeddings = np.random.default_rng(99).normal(size=(len(spots), WIDTH))
    return Album(lonlat, tags, embeddings[spot] + rng.normal(0, 0.7, (n, WIDTH)), authors, spot)


def write_album(path, photos, hidden=0, vectors=False, header=("lon", "lat")):
    """A CSV in which the last `hidden` photos have no location."""
    columns = [f"v{index}" for index in range(WIDTH)] if vectors else []
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", *header, "tags", "author", *columns])
        for row, (lonlat, tags, visual, author, _) in enumerate(zip(*photos, strict=True)):
            place = lonlat if row < len(photos.spot) - hidden else ("", "")
            writer.writerow([f"p{row}", *place, " ".join(tags), author, *visual[: len(columns)]])
    return path


def write_photo(path, taken=None, lonlat=None, caption=None):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Canon", "Canon EOS R6"
    if taken:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: taken}
    if lonlat is not None:
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (lonlat[1], 0, 0), 3: "E", 4: (lonlat[0], 0, 0)}
    if caption:
        exif[ExifTags.Base.ImageDescription] = caption
    Image.new("RGB", (16, 16), "teal").save(path, "JPEG", exif=exif)


def write_folder(folder):
    """Two located photos, one taken between them, one with a town's name and one with nothing."""
    folder.mkdir()
    write_photo(folder / "0 first.jpg", "2024:06:30 10:00:00", CITY[0])
    write_photo(folder / "1 between.jpg", "2024:06:30 10:00:30")
    write_photo(folder / "2 last.jpg", "2024:06:30 10:01:00", CITY[0] + (0.001, 0))
    write_photo(folder / "3 kyoto.jpg", caption="A temple in Kyoto, Japan")
    write_photo(folder / "4 lost.jpg")
    return folder
